// Logs and metrics.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/end_to_end.hpp"

namespace e2e {

using Logs = EndToEnd;
using Metrics = EndToEnd;

TEST_F(Logs, ALineTellsTheVerdictAndOutcomeUnderTheIdThatAppAndClientSaw) {
  gateway.start("workers: 1\nrules: {one: {key: ip, once: 1h}}");
  gateway.post("/orders");
  const Message refusal = gateway.post("/orders");
  gateway.get("/", {"X-Request-Id: from-the-proxy"});
  const Words lines = gateway.access_lines(3);
  EXPECT_EQ(json_at(lines[0], "/id"), app.last().header("X-Request-Id"));
  EXPECT_EQ(json_at(lines[0], "/rules"), R"([{"rule":"one","verdict":"allowed","outcome":"success"}])");
  for (const char* timing : {"/total_us", "/redis_us", "/app_us"}) EXPECT_GT(std::stol(json_at(lines[0], timing)), 0);
  EXPECT_EQ(json_at(lines[1], "/id"), refusal.header("X-Request-Id"));
  EXPECT_NE(json_at(lines[1], "/id"), json_at(lines[0], "/id"));
  EXPECT_EQ(json_at(lines[1], "/status"), "409");
  EXPECT_EQ(json_at(lines[1], "/refused_by"), "one");
  EXPECT_EQ(json_at(lines[2], "/id"), "from-the-proxy");
}

TEST_F(Logs, AnIdInAnyCommonFormIsTheSameInTheLogAndAtTheApp) {
  gateway.start("workers: 1");
  const Words ids{"6f1c2a9e-5b7d-4c3a-9e21-0d8f7a6b5c4d", "Root=1-67891233-abcdef012345678912345678", "web1/Ab3.x+y:7"};
  for (const std::string& id : ids) gateway.get("/", {"X-Request-Id: " + id});
  const Words lines = gateway.access_lines(ids.size());
  for (std::size_t at = 0; at < ids.size(); ++at)
    EXPECT_EQ(json_at(lines[at], "/id"), app.requests().at(at).header("X-Request-Id"));
}

TEST_F(Logs, NeitherTheyNorTheMetricsNorTheStatusHoldAWholeValue) {
  gateway.start(R"(
    keys: {phone: {param: phone, as: phone, region: CN}, user: {segment: user}, token: {header: Authorization}}
    rules:
      sends: {path: /send, key: phone, quota: 1 per hour}
      send: {path: /send, key: phone, send_code: {deliver: app, digits: 9}}
      users: {path: '/users/{user}', key: [user, token], once: 1h})");
  gateway.post("/send?phone=13800138000");
  const std::string code = app.last().header("Stile-Code");
  for (const char* target :
       {"/send?phone=13800138000", "/send?phone=x13800138000", "/users/lovelace/a", "/USERS//lovelace/a",
        "/mail/ada%40example.com", "/call/138-0013-8000", "/a;jsessionid=hunter2?password=hunter2"})
    gateway.get(target, {"Authorization: Bearer hunter2", "Cookie: session=hunter2"});
  gateway.send("GET /a?password=hunter2 HTTP/9\r\n\r\n");

  std::string told = gateway.admin_page("/metrics").body + gateway.api("status").body;
  EXPECT_THAT(told, HasSubstr(R"("key":"+861…00")"));
  for (const std::string& line : gateway.access_lines(9)) told += line;
  told += gateway.log();
  for (const std::string& secret :
       Words{"13800138000", "0013-8000", code, "lovelace", "ada%40", "ada@", "hunter2", Gateway::kToken})
    EXPECT_THAT(told, Not(HasSubstr(secret)));
}

TEST_F(Logs, AHostilePathLeavesOneLineOfValidJson) {
  gateway.start("workers: 1\nkeys: {n: {param: n}}\nrules: {one: {key: n, once: 1h}}");
  for (int turn = 0; turn < 2; ++turn) gateway.get("/\"\\\xFF%0A?n=%22%0A%1B[2J%E6%9D%8E%22%5C%22%5C%22%5C");
  gateway.stop();
  const Words lines = gateway.access_lines(2);
  EXPECT_EQ(lines.size(), 2U);
  EXPECT_EQ(json_at(lines[1], "/status"), "409");
}

TEST_F(Logs, AReloadReopensTheFileAfterARotation) {
  const std::string log = gateway.folder / "access.log";
  gateway.start("access_log: access.log");
  gateway.get("/before");
  ASSERT_TRUE(eventually([&] { return !read_file(log).empty(); }));
  std::filesystem::rename(log, log + ".1");
  EXPECT_TRUE(gateway.reload("access_log: access.log"));
  gateway.get("/after");
  gateway.stop();
  EXPECT_THAT(lines_of(read_file(log + ".1")), ElementsAre(HasSubstr("/before")));
  EXPECT_THAT(lines_of(read_file(log)), ElementsAre(HasSubstr("/after")));
}

TEST_F(Logs, APipeThatNobodyReadsStallsNeitherRequestsNorAReloadNorTheExit) {
  const std::string pipe = gateway.folder / "stdout";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const int unread = open(pipe.c_str(), O_RDWR | O_CLOEXEC);
  const std::string rules = "rules: {closed: {deny: true}}";
  gateway.start(rules);
  std::string requests;
  for (int sent = 0; sent < 50; ++sent) requests += request_text("GET", "/" + std::string(1000, 'p'));
  Connection client(gateway.port);
  for (int round = 0; round < 1000 && gateway.metric("stile_access_log_dropped_blocks_total") == 0; ++round) {
    client.send(requests);
    for (int read = 0; read < 50; ++read) ASSERT_EQ(read_message(client).status, 403);
  }
  EXPECT_GT(gateway.metric("stile_access_log_dropped_blocks_total"), 0);
  EXPECT_TRUE(gateway.reload(rules));
  gateway.stop();
  close(unread);
}

TEST_F(Metrics, PrometheusScrapesThem) {
  gateway.start("rules: {one: {key: ip, quota: 1 per hour}}");
  for (int turn = 0; turn < 3; ++turn) gateway.get("/");
  const Port port;
  const std::string config = folder.write(
      "prometheus.yml", "scrape_configs: [{job_name: stile, scrape_interval: 1s, static_configs: [{targets: ['" +
                            gateway.admin_port.address() + "']}]}]");
  const Process prometheus({"prometheus", "--config.file=" + config, "--storage.tsdb.path=" + folder / "tsdb",
                            "--web.listen-address=" + port.address()},
                           folder / "prometheus.log", folder / "prometheus.log");
  const auto value_of = [&](const std::string& query) {
    Connection connection(port);
    connection.send(request_text("POST", "/api/v1/query", "query=" + query));
    return json_at(read_message(connection).body, "/data/result/0/value/1");
  };
  ASSERT_TRUE(eventually([&] { return value_of("up") == "1"; })) << read_file(folder / "prometheus.log");
  EXPECT_EQ(value_of("stile_store_up"), "1");
  EXPECT_EQ(value_of("stile_rule_requests_total{rule='one',verdict='refused'}"), "2");
  EXPECT_EQ(value_of("stile_rule_outcomes_total{rule='one',outcome='success'}"), "1");
  EXPECT_EQ(value_of("stile_app_duration_seconds_bucket{le='%2BInf'}"), "1");
}

TEST_F(Metrics, SilentConnectionsToTheAdminListenerGetOnlyTheHeaderTimeout) {
  gateway.start("timeouts: {header: 200ms}");
  Connection silent(gateway.admin_port);
  silent.read_to_end();
  EXPECT_EQ(silent.end(), Connection::End::closed);
}

}  // namespace e2e
