// TLS towards clients and towards apps.
#include <openssl/ssl.h>

#include "tests/support/end_to_end.hpp"

namespace e2e {

class Tls : public EndToEnd {
 protected:
  std::string listener_with(const Certificate& identity) {
    return "listen: {address: '" + gateway.port.address() + "', cert: " + identity.file() +
           ", key: " + identity.key_file() + "}\n";
  }

  static Message get_over(Connection& client) {
    client.send(request_text("GET", "/"));
    return read_message(client);
  }

  Certificate certificate;
};

TEST_F(Tls, Versions12And13AreServedAndResumeOnAnyWorker) {
  gateway.start(listener_with(certificate));
  for (const int version : {TLS1_2_VERSION, TLS1_3_VERSION}) {
    Connection first(gateway.port);
    ASSERT_TRUE(first.start_tls(certificate.client(version)));
    EXPECT_EQ(get_over(first).status, 200);
    EXPECT_EQ(app.last().header("X-Forwarded-Proto"), "https");

    SSL* session = certificate.client(version);
    SSL_set_session(session, SSL_get_session(first.tls()));
    Connection second(gateway.port);
    ASSERT_TRUE(second.start_tls(session));
    EXPECT_EQ(SSL_session_reused(session), 1) << version;
    EXPECT_EQ(get_over(second).status, 200);
  }
}

TEST_F(Tls, OldVersionsPlainTextAndSilenceGetNoService) {
  gateway.start(listener_with(certificate) + "timeouts: {header: 500ms}");
  EXPECT_FALSE(Connection(gateway.port).start_tls(certificate.client(TLS1_1_VERSION)));
  EXPECT_NE(gateway.get("/").status, 200);
  Connection silent(gateway.port);
  silent.read_to_end();
  EXPECT_EQ(silent.end(), Connection::End::closed);
  EXPECT_EQ(app.count(), 0U);
}

TEST_F(Tls, AReloadRenewsTheCertificateAndKeepsConnections) {
  gateway.start(listener_with(certificate));
  Connection old(gateway.port);
  ASSERT_TRUE(old.start_tls(certificate.client()));
  EXPECT_EQ(get_over(old).status, 200);

  const Certificate renewed;
  write_file(certificate.file(), read_file(renewed.file()));
  EXPECT_FALSE(gateway.reload(listener_with(certificate))) << "the key is still the old one";
  EXPECT_FALSE(Connection(gateway.port).start_tls(renewed.client()));

  write_file(certificate.key_file(), read_file(renewed.key_file()));
  EXPECT_TRUE(gateway.reload(listener_with(certificate)));
  EXPECT_TRUE(Connection(gateway.port).start_tls(renewed.client()));
  EXPECT_EQ(get_over(old).status, 200);
}

TEST_F(Tls, LargeBodiesPassIntactWithTlsOnBothSides) {
  App secure(certificate);
  gateway.environment = {"SSL_CERT_FILE=" + certificate.file()};
  gateway.start(listener_with(certificate) + "upstream: https://" + secure.port.address());
  const std::string body = noise(9'000'001);
  secure.answer_with(reply_text(200, body));
  Connection client(gateway.port);
  ASSERT_TRUE(client.start_tls(certificate.client()));
  for (int turn = 0; turn < 2; ++turn) {
    client.send(request_text("POST", "/", body));
    sleep_for(100ms);
    EXPECT_TRUE(read_message(client).body == body);
    EXPECT_TRUE(secure.last().body == body);
  }
}

TEST_F(Tls, ATunnelCarriesAHalfCloseWithTlsOnBothSides) {
  App secure(certificate);
  secure.follow([](Connection& peer, Message&) {
    peer.send(reply_text(101, "", {"Connection: Upgrade", "Upgrade: websocket"}));
    peer.send(peer.read_to_end());
    peer.end_output();
  });
  gateway.environment = {"SSL_CERT_FILE=" + certificate.file()};
  gateway.start(listener_with(certificate) + "upstream: https://" + secure.port.address());
  Connection client(gateway.port);
  ASSERT_TRUE(client.start_tls(certificate.client()));
  client.send(request_text("GET", "/", "", {"Connection: Upgrade", "Upgrade: websocket"}));
  ASSERT_EQ(read_head(client).status, 101);
  const std::string frames = noise(9'000'001);
  client.send(frames);
  client.end_output();
  EXPECT_TRUE(client.read_to_end() == frames);
}

TEST_F(Tls, AnAppIsToldTheNameThatItsCertificateIsCheckedAgainst) {
  App secure(certificate);
  secure.follow([](Connection& peer, Message&) {
    const char* name = SSL_get_servername(peer.tls(), TLSEXT_NAMETYPE_host_name);
    peer.send(reply_text(200, name != nullptr ? name : ""));
  });
  gateway.environment = {"SSL_CERT_FILE=" + certificate.file()};
  gateway.start("upstream: https://localhost:" + std::to_string(secure.port.number()));
  EXPECT_EQ(gateway.get("/").body, "localhost");
}

TEST_F(Tls, ATrustedCertificateForAnotherHostGives502AndUsesUpNothing) {
  const Certificate foreign("DNS:shop.test");
  const App secure(foreign);
  gateway.environment = {"SSL_CERT_FILE=" + foreign.file()};
  for (const std::string host : {"localhost", "127.0.0.1"}) {
    gateway.start("upstream: https://" + host + ":" + std::to_string(secure.port.number()) +
                  "\nrules: {one: {quota: 1 per hour}}");
    EXPECT_EQ(gateway.get("/", {"Host: shop.test"}).status, 502) << host;
    EXPECT_TRUE(gateway.eventually_logs("mismatch")) << gateway.log();
    gateway.stop();
  }
  EXPECT_EQ(secure.count(), 0U);
  EXPECT_EQ(shown("used", {"one"}), "0");
}

}  // namespace e2e
