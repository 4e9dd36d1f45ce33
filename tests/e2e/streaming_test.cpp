// Bodies and tunnels that are larger or longer than any buffer.
#include <future>

#include "tests/support/end_to_end.hpp"

namespace e2e {
namespace {

constexpr std::size_t kBeyondAllBuffers = 16 << 20;
constexpr const char* kSwitch = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n";

std::string handshake() {
  return request_text("GET", "/chat", "", {"Connection: keep-alive, Upgrade", "Upgrade: WebSocket"});
}

}  // namespace

using Streaming = EndToEnd;

TEST_F(Streaming, LargeUploadsArriveIntactInEitherFramingWhetherOrNotARuleReadsThem) {
  gateway.start("rules: {lock: {path: /read, concurrent: 1}}");
  const std::string body = noise(5'000'001);
  const std::string chunks = chunk(body.substr(0, 1)) + chunk(body.substr(1)) + chunk("");
  for (const char* path : {"/streamed", "/read"}) {
    EXPECT_EQ(gateway.post(path, body).status, 200);
    EXPECT_TRUE(app.last().body == body) << path;
    EXPECT_EQ(gateway.post(path, chunks, {"Transfer-Encoding: chunked"}).status, 200);
    EXPECT_TRUE(app.last().body == body) << path;
  }
}

TEST_F(Streaming, LargeDownloadsReachASlowReaderIntactOnOneConnection) {
  gateway.start();
  const std::string body = noise(kBeyondAllBuffers + 1);
  Connection client(gateway.port);
  for (const std::string& reply :
       {reply_text(200, body), reply_text(200, chunk(body) + chunk(""), {"Transfer-Encoding: chunked"})}) {
    app.answer_with(reply);
    client.send(request_text("GET", "/"));
    sleep_for(200ms);
    EXPECT_TRUE(read_message(client).body == body);
  }
  EXPECT_EQ(app.connections(), 1);
}

TEST_F(Streaming, AnAbandonedDownloadLeavesNoBytesForTheNextClient) {
  gateway.start("workers: 1");
  app.answer_with(reply_text(200, std::string(kBeyondAllBuffers, 'a')));
  Connection leaver = gateway.begin(request_text("GET", "/"));
  leaver.read(1 << 20);
  sleep_for(100ms);
  leaver.close();
  ASSERT_TRUE(eventually([&] { return gateway.metric("stile_connections_open") == 0; }));

  const std::string body = noise(1 << 20);
  app.answer_with(reply_text(200, body));
  EXPECT_TRUE(gateway.get("/").body == body);
}

TEST_F(Streaming, ARequestRightBehindALargeUploadIsNoPartOfIt) {
  gateway.start();
  const std::string body = noise(3'000'001);
  Connection client = gateway.begin(request_text("POST", "/first", body) + request_text("POST", "/second", "a=1"));
  EXPECT_EQ(read_message(client).status, 200);
  EXPECT_EQ(read_message(client).status, 200);
  ASSERT_EQ(app.count(), 2U);
  EXPECT_TRUE(app.requests()[0].body == body);
  EXPECT_EQ(app.last().target, "/second");
}

TEST_F(Streaming, ALargeUploadThatStallsBlamesTheSideThatStoppedAndLeavesNoBytesForTheNext) {
  gateway.start("workers: 1\ntimeouts: {body: 500ms, upstream: 500ms}");
  const std::string request = request_text("POST", "/", std::string(kBeyondAllBuffers, 'a'));
  Connection silent = gateway.begin(request.substr(0, 1 << 20));
  EXPECT_EQ(read_message(silent).status, 408);

  app.follow([&](Connection&, Message&) { app.hold(); });
  Connection unheard = gateway.begin(request);
  EXPECT_EQ(read_message(unheard).status, 504);

  app.answer_with(reply_text(200));
  const std::string body = noise(1 << 20);
  EXPECT_EQ(gateway.post("/", body).status, 200);
  EXPECT_TRUE(app.last().body == body);
}

TEST_F(Streaming, AnAppMayEchoAnUploadWhileItArrives) {
  gateway.start();
  const std::string body = noise(kBeyondAllBuffers);
  app.follow([](Connection& peer, Message&) {
    peer.send(reply_text(200, "", {"Content-Length: " + std::to_string(kBeyondAllBuffers)}));
    for (std::size_t done = 0; done < kBeyondAllBuffers; done += 65536) peer.send(peer.read(65536));
  });
  Connection client(gateway.port);
  auto sent = std::async([&] { return client.send(request_text("POST", "/", body)); });
  EXPECT_TRUE(read_message(client).body == body);
  EXPECT_TRUE(sent.get());
}

TEST_F(Streaming, ARefusalBeforeTheUploadIsReadReachesAClientThatSendsAllFirst) {
  gateway.start("rules: {lock: {path: /read, concurrent: 1}}");
  const std::string body(kBeyondAllBuffers, 'x');
  for (const int status : {401, 413}) {
    app.follow([&, status](Connection& peer, Message&) {
      peer.send(reply_text(status, "no"));
      if (status == 401) app.hold();  // It neither reads nor closes; the other closes, which resets the connection.
      peer.close();
    });
    for (const char* path : {"/streamed", "/read"}) {
      Connection client(gateway.port);
      EXPECT_TRUE(client.send(request_text("POST", path, body)));
      const Message reply = read_message(client);
      EXPECT_EQ(reply.status, status) << path;
      EXPECT_EQ(reply.body, "no");
    }
  }
}

TEST_F(Streaming, TheGatewaysOwn413ReachesAClientThatSendsAllFirst) {
  gateway.start("max_body: 1MiB\nrules: {lock: {concurrent: 1}}");
  const std::string body(kBeyondAllBuffers, 'x');
  EXPECT_EQ(gateway.post("/", body).status, 413);
  EXPECT_EQ(gateway.post("/", chunk(body) + chunk(""), {"Transfer-Encoding: chunked"}).status, 413);
  EXPECT_EQ(app.count(), 0U);
}

TEST_F(Streaming, AnUploadThatIsAcceptedBeforeItIsReadStillArrives) {
  gateway.start();
  app.follow([&](Connection& peer, Message& request) {
    peer.send(reply_text(202));
    app.receive(peer, request);
  });
  const std::string body = noise(kBeyondAllBuffers);
  EXPECT_EQ(gateway.post("/", body).status, 202);
  ASSERT_TRUE(app.eventually_has(1));
  EXPECT_TRUE(app.last().body == body);
}

TEST_F(Streaming, AReplyThatIsCutOffNeverLooksWhole) {
  gateway.start();
  for (const std::string& start :
       {reply_text(200, chunk("half"), {"Transfer-Encoding: chunked"}), reply_text(200, "half", {"Content-Length: 9"}),
        reply_text(200, noise(200'000), {"Content-Length: 900000"})}) {
    app.follow([start](Connection& peer, Message&) {
      peer.send(start);
      peer.close();
    });
    for (const std::string& request : {request_text("GET", "/"), std::string("GET / HTTP/1.0\r\n\r\n")}) {
      Connection client = gateway.begin(request);
      EXPECT_FALSE(read_message(client).is_whole) << request << start.substr(0, 50);
      EXPECT_NE(client.end(), Connection::End::timed_out);
    }
  }
}

TEST_F(Streaming, AnEventIsNotHeldBackByARuleThatJudgesTheBody) {
  gateway.start("rules: {paid: {quota: 9 per hour, charge: success, success: {contains: done}}}");
  app.follow([&](Connection& peer, Message&) {
    peer.send(
        reply_text(200, chunk("data: one\n\n"), {"Content-Type: text/event-stream", "Transfer-Encoding: chunked"}));
    app.hold();
    peer.send(chunk("data: done\n\n") + chunk(""));
  });
  Connection client = gateway.begin(request_text("GET", "/events"));
  EXPECT_THAT(client.read_through("one\n\n"), HasSubstr("data: one"));
  app.release();
  EXPECT_THAT(client.read_through("0\r\n\r\n"), HasSubstr("data: done"));
  EXPECT_EQ(shown("used", {"paid"}), "1");
}

TEST_F(Streaming, FramesThatArriveWithEitherSideOfTheHandshakeAreKept) {
  gateway.start();
  app.follow([](Connection& peer, Message&) {
    peer.send(std::string(kSwitch) + "first");
    peer.send(peer.read(5));
    peer.close();
  });
  Connection client = gateway.begin(handshake() + "early");
  EXPECT_EQ(read_head(client).status, 101);
  EXPECT_EQ(client.read_to_end(), "firstearly");
}

TEST_F(Streaming, ATunnelCarriesAllThatIsSentAfterTheClientHalfCloses) {
  gateway.start();
  app.follow([](Connection& peer, Message&) {
    peer.send(kSwitch);
    peer.send(peer.read_to_end());
  });
  const std::string frames = noise(kBeyondAllBuffers);
  Connection client = gateway.begin(handshake());
  EXPECT_EQ(read_head(client).status, 101);
  client.send(frames);
  client.end_output();
  EXPECT_TRUE(client.read_to_end() == frames);
}

TEST_F(Streaming, ATunnelCarriesAllThatIsSentAfterTheAppHalfCloses) {
  gateway.start();
  auto heard = std::make_shared<std::promise<std::string>>();
  app.follow([heard](Connection& peer, Message&) {
    peer.send(kSwitch);
    peer.end_output();
    heard->set_value(peer.read_to_end());
  });
  Connection client = gateway.begin(handshake());
  ASSERT_EQ(read_head(client).status, 101);
  EXPECT_EQ(client.read_to_end(), "");
  client.send("last words");
  client.close();
  EXPECT_EQ(heard->get_future().get(), "last words");
}

TEST_F(Streaming, RulesApplyToTheHandshakeAndADeclinedUpgradeOpensNoTunnel) {
  gateway.start("rules: {one: {path: /chat, quota: 1 per hour}}");
  Connection client = gateway.begin(handshake() + handshake());
  EXPECT_EQ(read_message(client).status, 200);
  EXPECT_EQ(app.last().header("Upgrade"), "websocket");
  EXPECT_EQ(read_message(client).status, 429);
  EXPECT_EQ(app.count(), 1U);
}

TEST_F(Streaming, ATunnelOutlivesTheTimeoutsOfRequestsAndItsUpstreamsRemoval) {
  gateway.start("timeouts: {idle: 1s, body: 1s, upstream: 1s}");
  app.follow([](Connection& peer, Message&) {
    peer.send(kSwitch);
    peer.send(peer.read(4));
  });
  Connection client = gateway.begin(handshake());
  EXPECT_EQ(read_head(client).status, 101);
  const App next;
  EXPECT_TRUE(gateway.reload("upstream: " + next.port.url()));
  sleep_for(1200ms);
  client.send("ping");
  EXPECT_EQ(client.read(4), "ping");
}

}  // namespace e2e
