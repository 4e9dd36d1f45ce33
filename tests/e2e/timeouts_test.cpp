// Clients and apps that are slow, silent or too many.
#include <sys/resource.h>
#include <sys/socket.h>

#include "tests/support/end_to_end.hpp"

namespace e2e {

using Timeouts = EndToEnd;

TEST_F(Timeouts, IdleConnectionsAreClosedWithoutAWord) {
  gateway.start("timeouts: {idle: 1s}");
  Connection silent(gateway.port);
  Connection used = gateway.begin(request_text("GET", "/"));
  EXPECT_EQ(read_message(used).status, 200);
  for (Connection* client : {&silent, &used}) {
    EXPECT_EQ(client->read_to_end(), "");
    EXPECT_EQ(client->end(), Connection::End::closed);
  }
}

TEST_F(Timeouts, AHeaderOrBodyThatStopsGets408AndUsesUpNothing) {
  gateway.start("timeouts: {header: 1s, body: 300ms, redis: 20s}\nrules: {one: {path: /read, key: ip, once: 1h}}");
  std::vector<Connection> clients;
  clients.push_back(gateway.begin("GET / HTTP/1.1\r\nHo"));
  for (const char* path : {"/read", "/streamed"})
    clients.push_back(gateway.begin(request_text("POST", path, "half", {"Content-Length: 8"})));
  EXPECT_EQ(read_statuses(clients), (Statuses{{408, 3}}));
  EXPECT_EQ(gateway.post("/read").status, 200);
}

TEST_F(Timeouts, AnUploadThatGoesOnIsNoSilence) {
  gateway.start("timeouts: {body: 1s, upstream: 1s}");
  Connection client = gateway.begin(request_text("POST", "/", "", {"Content-Length: 15"}));
  for (int sent = 0; sent < 15; ++sent) {
    sleep_for(100ms);
    client.send("x");
  }
  EXPECT_EQ(read_message(client).status, 200);
}

TEST_F(Timeouts, ASilentAppGives504AndTheChargeStays) {
  gateway.start("timeouts: {upstream: 200ms, redis: 20s}\nrules: {paid: {quota: 1 per hour, charge: success}}");
  EXPECT_EQ(gateway.post("/", "", {"X-Hold: 1"}).status, 504);
  EXPECT_EQ(gateway.post("/").status, 429);
}

TEST_F(Timeouts, APoolMemberThatNeverTakesTheConnectionIsPassedOver) {
  const Port stuck;
  const int listening = stuck.listen();
  const Connection owner(listening);
  listen(listening, 0);
  const Connection fills_the_queue(stuck);
  gateway.start("workers: 1\ntimeouts: {connect: 1s}\nupstream: [" + stuck.url() + ", " + app.port.url() + "]");
  for (int turn = 0; turn < 4; ++turn) EXPECT_EQ(gateway.post("/", "a=1").status, 200);
  EXPECT_TRUE(gateway.eventually_logs("did not take the connection in time"));
}

TEST_F(Timeouts, AnAppThatFallsSilentInItsReplyHasItCutOff) {
  gateway.start("timeouts: {upstream: 1s}");
  app.answer_with(reply_text(200, chunk("half"), {"Transfer-Encoding: chunked"}));
  Connection client = gateway.begin(request_text("GET", "/"));
  const Message reply = read_message(client);
  EXPECT_EQ(reply.body, "half");
  EXPECT_FALSE(reply.is_whole);
  EXPECT_NE(client.end(), Connection::End::timed_out);
}

TEST_F(Timeouts, AClientThatNeverReadsIsDroppedAndItsLockFreed) {
  gateway.start("timeouts: {body: 200ms, redis: 20s}\nrules: {lock: {path: /locked, concurrent: 1}}");
  app.answer_with(reply_text(200, std::string(16 << 20, 'x')));
  const Connection plain = gateway.begin(request_text("GET", "/"));
  const Connection locking = gateway.begin(request_text("GET", "/locked"));
  ASSERT_TRUE(app.eventually_has(2));
  EXPECT_TRUE(eventually([&] { return gateway.metric("stile_connections_open") == 0; }));
  EXPECT_EQ(shown("used", {"lock"}), "0");
}

TEST_F(Timeouts, OutOfDescriptorsItRestsAndThenServesThoseWhoWaited) {
#ifdef STILE_SANITIZED
  GTEST_SKIP() << "the sanitizer opens a pipe to check a virtual call, and reports a bad object if it cannot";
#endif
  gateway.start("rules: {all: {quota: 100 per hour}}");
  Connection early = gateway.begin(request_text("GET", "/"));
  EXPECT_EQ(read_message(early).status, 200);
  rlimit usual{};
  ASSERT_EQ(prlimit(gateway.process().id(), RLIMIT_NOFILE, nullptr, &usual), 0);
  const rlimit none{3, usual.rlim_max};
  ASSERT_EQ(prlimit(gateway.process().id(), RLIMIT_NOFILE, &none, nullptr), 0);

  Connection late = gateway.begin(request_text("GET", "/"));
  EXPECT_TRUE(gateway.eventually_logs("cannot accept connections"));
  const auto before = gateway.process().processor_time();
  sleep_for(500ms);
  EXPECT_LT(gateway.process().processor_time() - before, 100ms);

  ASSERT_EQ(prlimit(gateway.process().id(), RLIMIT_NOFILE, &usual, nullptr), 0);
  EXPECT_EQ(read_message(late).status, 200);
}

}  // namespace e2e
