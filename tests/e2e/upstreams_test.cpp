// What stands behind the gateway, and the nginx that may stand in front.
#include "tests/support/end_to_end.hpp"

namespace e2e {

using Upstreams = EndToEnd;

TEST_F(Upstreams, ConnectionsThatTheAppClosedWhileIdleCostNoPost) {
  gateway.start("workers: 1\nrules: {all: {quota: 100 per hour}}");
  for (std::size_t turn = 1; turn <= 10; ++turn) {
    EXPECT_EQ(gateway.post("/", "a=1").status, 200);
    EXPECT_EQ(app.count(), turn);
    app.stop();
    app.listen();
  }
}

TEST_F(Upstreams, OnlyAnUnguardedIdempotentRequestIsSentAgainWhenAReusedConnectionDrops) {
  gateway.start("workers: 1\nrules: {counted: {path: /counted, quota: 100 per hour}}");
  const struct {
    const char* method;
    const char* path;
    int status;
    std::size_t arrivals;
  } cases[] = {{"GET", "/", 200, 2}, {"POST", "/", 502, 1}, {"GET", "/counted", 502, 1}};
  for (const auto& [method, path, status, arrivals] : cases) {
    app.follow({});
    gateway.get("/leaves-a-connection");
    const std::size_t before = app.count();
    app.follow([this, before](Connection& peer, Message& request) {
      app.receive(peer, request);
      app.count() == before + 1 ? peer.close() : void(peer.send(reply_text(200)));
    });
    EXPECT_EQ(gateway.send(request_text(method, path)).status, status) << method << path;
    EXPECT_EQ(app.count() - before, arrivals) << method << path;
  }
}

TEST_F(Upstreams, APoolPassesOverADeadMemberAndTakesItBack) {
  App second;
  second.stop();
  gateway.start("workers: 1\nupstream: [" + second.port.url() + ", " + app.port.url() + "]");
  for (int turn = 0; turn < 6; ++turn) EXPECT_EQ(gateway.post("/", "a=1").status, 200);
  EXPECT_EQ(app.count(), 6U);
  EXPECT_EQ(gateway.metric("stile_upstream_up{upstream=\"" + second.port.url() + "\"}"), 0);

  second.listen();
  EXPECT_TRUE(eventually([&] { return gateway.post("/", "a=1").status == 200 && second.count() > 0; }));
  EXPECT_EQ(second.last().body, "a=1");
}

TEST_F(Upstreams, APostThatOneMemberDroppedGoesToNoOther) {
  App dropping;
  dropping.follow([](Connection& peer, Message&) { peer.close(); });
  gateway.start("workers: 1\nupstream: [" + dropping.port.url() + ", " + app.port.url() + "]");
  Statuses statuses;
  for (int turn = 0; turn < 2; ++turn) ++statuses[gateway.post("/", "a=1").status];
  EXPECT_EQ(statuses, (Statuses{{200, 1}, {502, 1}}));
  EXPECT_EQ(app.count(), 1U);
}

TEST_F(Upstreams, RoutesLeadToANameOrAUnixSocketAndAMissUsesUpNothing) {
  const App local(Path(folder / "app.sock"));
  gateway.environment = {"BY_NAME=http://localhost:" + std::to_string(app.port.number()),
                         "BY_SOCKET=unix://" + folder / "app.sock"};
  gateway.start(R"(
    upstream:
      - {host: '*.api.test', to: '${BY_SOCKET}'}
      - {path: /shop, to: '${BY_NAME}'}
    rules:
      all: {quota: 9 per hour})");
  EXPECT_EQ(gateway.get("/shop/1", {"Host: EU.api.test:8080"}).status, 200);
  EXPECT_EQ(local.last().header("Host"), "EU.api.test:8080");
  EXPECT_EQ(gateway.get("/shop/2").status, 200);
  EXPECT_EQ(app.last().target, "/shop/2");
  EXPECT_EQ(gateway.get("/shopping").status, 404);
  EXPECT_EQ(shown("used", {"all"}), "2");
}

TEST_F(Upstreams, BehindNginxEachClientCountsUnderItsOwnAddress) {
  gateway.start("trusted_proxies: 127.0.0.1\nrules: {one: {key: ip, quota: 1 per hour}}");
  const Port front;
  std::string http = "access_log off;";
  for (const char* use : {"client_body", "proxy", "fastcgi", "uwsgi", "scgi"})
    http += std::string(use) + "_temp_path temporary;";
  http += "server { listen " + front.address() + "; location / { proxy_pass " + gateway.port.url() + ";" + R"(
      proxy_http_version 1.1;
      proxy_set_header Host $host;
      proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
      proxy_set_header X-Forwarded-Proto $scheme; } })";
  folder.write("nginx.conf", "daemon off; master_process off; pid nginx.pid; events {} http {" + http + "}");
  const Process nginx({STILE_NGINX, "-e", "stderr", "-p", folder / "", "-c", "nginx.conf"}, folder / "nginx.log",
                      folder / "nginx.log");
  ASSERT_TRUE(eventually([&] { return Connection(front).is_open(); })) << read_file(folder / "nginx.log");

  const auto status_for = [&](const std::string& client, const Words& headers) {
    Connection connection(front, client);
    connection.send(request_text("POST", "/", "a=1", headers));
    return read_message(connection).status;
  };
  EXPECT_EQ(status_for("127.0.0.2", {}), 200);
  EXPECT_EQ(app.last().header("X-Forwarded-For"), "127.0.0.2, 127.0.0.1");
  EXPECT_EQ(status_for("127.0.0.2", {"X-Forwarded-For: 192.0.2.9"}), 429);
  EXPECT_EQ(status_for("127.0.0.3", {"X-Forwarded-For: 127.0.0.2"}), 200);
}

TEST_F(Upstreams, AProxyThatIsNotTrustedIsNotBelievedAndIsNamedOnce) {
  gateway.start("rules: {one: {key: ip, quota: 1 per hour}}");
  EXPECT_EQ(gateway.get("/", {"X-Forwarded-For: 192.0.2.1"}).status, 200);
  EXPECT_EQ(gateway.get("/", {"X-Forwarded-For: 192.0.2.2"}).status, 429);
  gateway.stop();
  EXPECT_THAT(lines_of(gateway.log()), testing::Contains(HasSubstr("trusted_proxies")).Times(1));
}

}  // namespace e2e
