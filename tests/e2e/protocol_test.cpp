// HTTP/1.1 as RFC 9110 and RFC 9112 have a proxy speak it.
#include "tests/support/end_to_end.hpp"

namespace e2e {

using Protocol = EndToEnd;

TEST_F(Protocol, ARequestAndItsReplyPassUnchanged) {
  gateway.start();
  app.answer_with(
      "HTTP/1.1 299 All Well\r\nSet-Cookie: a=1\r\nx-odd: é\r\nSet-Cookie: b=2\r\nContent-Length: 2\r\n\r\nhi");
  const Message reply =
      gateway.send(request_text("PROPFIND", "/a//b/../%2f?x=%zz&x=2", "<x/>", {"X-B: 1", "x-a:", "X-B: 2"}));
  EXPECT_THAT(reply.head, StartsWith("HTTP/1.1 299 All Well\r\nSet-Cookie: a=1\r\nx-odd: é\r\nSet-Cookie: b=2\r\n"));
  EXPECT_EQ(reply.body, "hi");
  EXPECT_THAT(app.last().head, StartsWith("PROPFIND /a//b/../%2f?x=%zz&x=2 HTTP/1.1\r\nHost: shop.test\r\n"
                                          "X-B: 1\r\nx-a: \r\nX-B: 2\r\n"));
  EXPECT_EQ(app.last().body, "<x/>");
}

TEST_F(Protocol, AnHttp10ClientKeepsItsConnectionOnlyWhileRepliesHaveALength) {
  gateway.start();
  const std::string request = "GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n";
  Connection client = gateway.begin(request);
  EXPECT_EQ(read_message(client).header("Connection"), "keep-alive");
  app.answer_with("HTTP/1.1 103 Early Hints\r\n\r\n" +
                  reply_text(200, chunk("one ") + chunk("two") + chunk(""), {"Transfer-Encoding: chunked"}));
  client.send(request);
  const Message reply = read_message(client);
  EXPECT_EQ(reply.status, 200);
  EXPECT_FALSE(reply.has("Transfer-Encoding"));
  EXPECT_EQ(reply.body, "one two");
  EXPECT_TRUE(reply.is_whole);
}

TEST_F(Protocol, PipelinedRequestsKeepTheirOrderAcrossRefusalsAndAHalfClose) {
  gateway.start("rules: {one: {path: /limited, quota: 1 per hour}}");
  const std::string hidden = request_text("GET", "/hidden");
  Connection client = gateway.begin(request_text("POST", "/limited", "a=1") + request_text("POST", "/limited", hidden) +
                                    "\r\n" + request_text("GET", "/last", "", {"X-Status: 201"}));
  client.end_output();
  for (const int status : {200, 429, 201}) EXPECT_EQ(read_message(client).status, status);
  EXPECT_EQ(client.read_to_end(), "");
  EXPECT_EQ(app.count(), 2U);
}

TEST_F(Protocol, ARequestThatArrivesAByteAtATimeIsRead) {
  gateway.start("keys: {n: {param: n}}\nrules: {one: {key: n, once: 1h}}");
  Connection client(gateway.port);
  for (const char byte :
       request_text("POST", "/", "2;ext=1\r\nn=\r\n" + chunk("7") + chunk(""), {"Transfer-Encoding: chunked"})) {
    client.send({&byte, 1});
    sleep_for(1ms);
  }
  EXPECT_EQ(read_message(client).status, 200);
  EXPECT_EQ(app.last().body, "n=7");
  EXPECT_EQ(gateway.post("/", "n=7").status, 409);
}

TEST_F(Protocol, RepliesWithoutABodyLeaveBothConnectionsInStep) {
  gateway.start("workers: 1");
  const std::pair<std::string, std::string> cases[] = {
      {"HEAD", "HTTP/1.1 200 OK\r\nContent-Length: 900000\r\n\r\n"},
      {"HEAD", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"},
      {"GET", "HTTP/1.1 304 Not Modified\r\nContent-Length: 900000\r\n\r\n"},
      {"GET", "HTTP/1.1 204\r\n\r\n"},
  };
  Connection client(gateway.port);
  for (const auto& [method, reply] : cases) {
    app.answer_with(reply);
    client.send(request_text(method, "/"));
    EXPECT_THAT(read_head(client).head, StartsWith(reply.substr(0, 12))) << reply;
  }
  app.follow({});
  client.send(request_text("GET", "/"));
  EXPECT_EQ(read_message(client).body, "ok");
  EXPECT_EQ(app.connections(), 1);
}

TEST_F(Protocol, InterimRepliesReachTheClientBeforeTheFinalOne) {
  gateway.start();
  app.follow([&](Connection& peer, Message&) {
    peer.send("HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n");
    app.hold();
    peer.send(reply_text(200, "page"));
  });
  Connection client = gateway.begin(request_text("GET", "/"));
  EXPECT_EQ(read_head(client).header("Link"), "</a.css>; rel=preload");
  app.release();
  EXPECT_EQ(read_message(client).body, "page");
}

TEST_F(Protocol, AClientThatExpects100IsInvitedOnlyIfItsBodyIsWanted) {
  gateway.start("rules: {one: {quota: 1 per hour}}");
  const std::string head = request_text("POST", "/", "", {"Expect: 100-continue", "Content-Length: 3"});
  Connection invited = gateway.begin(head);
  EXPECT_EQ(read_head(invited).status, 100);
  invited.send("a=1");
  EXPECT_EQ(read_message(invited).status, 200);

  const Message refusal = gateway.send(head);
  EXPECT_EQ(refusal.status, 429);
  EXPECT_EQ(refusal.header("Connection"), "close");
}

TEST_F(Protocol, TrailersPassBothWaysButNeverWhereARuleHasReadTheHeaders) {
  gateway.start("rules: {counted: {path: /counted, quota: 9 per hour}}");
  const std::string body = chunk("data") + "0\r\nX-Sum: 7\r\nStile-Verified: me\r\nX-Forwarded-For: 192.0.2.1\r\n\r\n";
  app.answer_with(reply_text(200, chunk("hi") + "0\r\nServer-Timing: db\r\n\r\n", {"Transfer-Encoding: chunked"}));
  Connection client = gateway.begin(request_text("POST", "/free", body, {"Transfer-Encoding: chunked"}));
  EXPECT_EQ(read_message(client).trailers, "Server-Timing: db\r\n");
  EXPECT_EQ(app.last().trailers, "X-Sum: 7\r\n");

  EXPECT_EQ(gateway.post("/counted", body, {"Transfer-Encoding: chunked"}).status, 200);
  EXPECT_EQ(app.last().body, "data");
  EXPECT_THAT(app.last().head + app.last().trailers, Not(HasSubstr("X-Sum")));
}

TEST_F(Protocol, AnAbsoluteTargetNamesTheHostForTheRulesAndTheAppAlike) {
  gateway.start("rules: {one: {host: api.test, path: /pay, quota: 1 per hour}}");
  EXPECT_EQ(gateway.get("http://api.test/pay?x=1", {"Host: other.test"}).status, 200);
  EXPECT_EQ(app.last().target, "/pay?x=1");
  EXPECT_EQ(app.last().header("Host"), "api.test");
  EXPECT_EQ(gateway.get("HTTP://API.test:80/pay", {"Host: other.test"}).status, 429);
  EXPECT_EQ(gateway.get("http://api.test?x=1").status, 200);
  EXPECT_EQ(app.last().target, "/?x=1");
  EXPECT_EQ(gateway.send(request_text("OPTIONS", "*")).status, 200);
  EXPECT_EQ(gateway.get("http://user@api.test/pay").status, 400);
  EXPECT_EQ(gateway.send(request_text("CONNECT", "api.test:443")).status, 501);
}

TEST_F(Protocol, UnclearFramingIsRefusedAndNothingBehindItIsRead) {
  gateway.start();
  for (const std::string lines : {
           "Transfer-Encoding: chunked\r\nContent-Length: 5",
           "Content-Length: 5\r\nTransfer-Encoding: chunked",
           "Transfer-Encoding: gzip\r\nContent-Length: 5",
           "Transfer-Encoding: chunked, gzip",
           "Transfer-Encoding: gzip, chunked",
           "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked",
           "Transfer-Encoding : chunked",
           "Transfer-Encoding:\r\n chunked",
           "Transfer-Encoding:",
           "X-A: 1\nTransfer-Encoding: chunked",
           "X-A: 1\rTransfer-Encoding: chunked",
           "Content-Length: 5\r\nContent-Length: 0",
           "Content-Length: 5, 0",
           "Content-Length: +5",
           "Content-Length: 0x5",
           "Content-Length:",
           "Content-Length: 18446744073709551621",
           "Host: second.test",
       }) {
    Connection client =
        gateway.begin("POST / HTTP/1.1\r\nHost: a\r\n" + lines + "\r\n\r\n" + chunk("") + request_text("GET", "/"));
    EXPECT_EQ(read_message(client).status, 400) << lines;
    EXPECT_EQ(client.read_to_end(), "") << lines;
  }
  EXPECT_EQ(app.count(), 0U);
}

TEST_F(Protocol, MalformedChunksAreRefused) {
  gateway.start("rules: {whole-body: {concurrent: 9}}");
  for (const std::string& body : Words{"3\nabc\n0\n\n0\r\n\r\n", "3\r\nabcd\r\n0\r\n\r\n", "-3\r\nabc\r\n0\r\n\r\n",
                                       "10000000000000003\r\nabc\r\n0\r\n\r\n", "3;a\nb\r\nabc\r\n0\r\n\r\n",
                                       "3;" + std::string(40'000, 'x') + "\r\nabc\r\n0\r\n\r\n"}) {
    EXPECT_EQ(gateway.post("/", body, {"Transfer-Encoding: chunked"}).status, 400) << body.substr(0, 30);
  }
  EXPECT_EQ(app.count(), 0U);
}

TEST_F(Protocol, AReplyOfUnclearFramingGives502) {
  gateway.start();
  for (const std::string& reply : {reply_text(200, chunk(""), {"Content-Length: 5", "Transfer-Encoding: chunked"}),
                                   reply_text(200, "hello", {"Content-Length: 5", "Content-Length: 4"}),
                                   reply_text(101, "", {"Connection: Upgrade", "Upgrade: websocket"}),
                                   reply_text(200, "", {"X-Long: " + std::string(70'000, 'x')})}) {
    app.answer_with(reply);
    EXPECT_EQ(gateway.get("/").status, 502) << reply.substr(0, 80);
  }
}

TEST_F(Protocol, BytesBehindAReplyNeverAnswerAnotherRequest) {
  gateway.start("workers: 1");
  app.answer_with(reply_text(200, "mine") + reply_text(200, "stray"));
  for (int turn = 0; turn < 3; ++turn) EXPECT_EQ(gateway.get("/").body, "mine");
}

TEST_F(Protocol, AJavaClientsOfferOfH2cIsAnOrdinaryRequest) {
  gateway.start("keys: {n: {param: n}}\nrules: {one: {key: n, quota: 1 per hour}}");
  const std::string request =
      request_text("POST", "/", "n=1", {"Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAE"});
  Connection client = gateway.begin(request + request);
  EXPECT_EQ(read_message(client).status, 200);
  EXPECT_EQ(read_message(client).status, 429);
  EXPECT_EQ(app.last().body, "n=1");
  EXPECT_THAT(app.last().head, AllOf(Not(HasSubstr("Upgrade")), Not(HasSubstr("HTTP2"))));
}

TEST_F(Protocol, AnEndThatArrivesWithTheLastBytesIsNoticedOnEitherSide) {
  gateway.start();
  Connection client = gateway.begin(request_text("GET", "/"));
  EXPECT_EQ(read_message(client).status, 200);
  app.follow([](Connection& peer, Message&) { peer.end_output_with("HTTP/1.1 200 OK\r\n\r\nall of it"); });
  client.end_output_with(request_text("GET", "/"));
  const Message reply = read_message(client);
  EXPECT_EQ(reply.body, "all of it");
  EXPECT_TRUE(reply.is_whole);
  EXPECT_EQ(client.read_to_end(), "");
  EXPECT_EQ(client.end(), Connection::End::closed);
}

TEST_F(Protocol, AConnectionThatSendsWithoutAPauseIsReadToItsEnd) {
  gateway.start();
  Connection client(gateway.port);
  std::string requests = request_text("GET", "/");
  requests.insert(0, 4 << 20, '\n');
  for (std::size_t at = 0; requests[at] == '\n'; at += 2) requests[at] = '\r';
  client.send(requests);
  EXPECT_EQ(read_message(client).status, 200);
}

TEST_F(Protocol, HeadersKeepTheirOrderAndValuesHoweverTheyAreSpaced) {
  gateway.start();
  const std::string sent = "A: 1\r\nB:2\r\nC: 3\r\nKeep-Alive: x\r\nD: 4 \r\nE:\t5\r\nF:\r\nG: \r\nH:  6\r\nI: 7\r\n";
  const std::string passed = "A: 1\r\nB: 2\r\nC: 3\r\nD: 4\r\nE: 5\r\nF: \r\nG: \r\nH: 6\r\nI: 7\r\n";
  app.answer_with("HTTP/1.1 204 No Content\r\n" + sent + "\r\n");
  Connection client = gateway.begin("GET / HTTP/1.1\r\nHost: a\r\n" + sent + "\r\n");
  EXPECT_EQ(read_head(client).head, "HTTP/1.1 204 No Content\r\n" + passed + "\r\n");
  EXPECT_TRUE(app.last().head.starts_with("GET / HTTP/1.1\r\nHost: a\r\n" + passed + "X-Forwarded-For"));
}

TEST_F(Protocol, ACrowdOfConnectionsGetsEachItsOwnReplies) {
  gateway.start("workers: 1\ntimeouts: {redis: 20s}\nrules: {all: {path: /counted, quota: 1000 per hour}}");
  std::vector<Connection> clients;
  while (clients.size() < 200) clients.emplace_back(gateway.port);
  for (const char* path : {"/", "/counted", "/", "/counted"}) {
    for (std::size_t at = 0; at < clients.size(); ++at)
      clients[at].send(request_text("GET", path, "", {"X-Reply: " + std::to_string(at)}));
    for (std::size_t at = 0; at < clients.size(); ++at) EXPECT_EQ(read_message(clients[at]).body, std::to_string(at));
  }
  EXPECT_EQ(gateway.get("/counted").header("RateLimit-Remaining"), "599");
}

}  // namespace e2e
