// TLS towards clients and towards apps.
#include <openssl/ssl.h>
#include <sodium.h>
#include <unistd.h>

#include "tests/support/end_to_end.hpp"

namespace e2e {

namespace {

std::array<unsigned char, 32> traffic_secret;

void note_traffic_secret(const SSL* /*session*/, const char* text) {
  const std::string_view line = text;
  if (!line.starts_with("CLIENT_TRAFFIC_SECRET_0")) return;
  sodium_hex2bin(traffic_secret.data(), 32, &line[line.size() - 64], 64, nullptr, nullptr, nullptr);
}

/// RFC 8446, section 7.1.
std::array<unsigned char, 32> expand_label(const std::string& label, char size) {
  const std::string info = std::string{0, size, static_cast<char>(6 + label.size())} + "tls13 " + label + '\0' + '\1';
  std::array<unsigned char, 32> output{};
  crypto_auth_hmacsha256(output.data(), reinterpret_cast<const unsigned char*>(info.data()), info.size(),
                         traffic_secret.data());
  return output;
}

/// A client's second record, with a KeyUpdate's header and not its body. OpenSSL cannot be made to send one.
std::array<unsigned char, 26> half_a_key_update() {
  constexpr std::array<unsigned char, 5> kContent{24, 0, 0, 1, 22};
  std::array<unsigned char, 26> record{23, 3, 3, 0, 21};
  auto nonce = expand_label("iv", 12);
  nonce[11] ^= 1;
  crypto_aead_chacha20poly1305_ietf_encrypt(&record[5], nullptr, kContent.data(), kContent.size(), record.data(), 5,
                                            nullptr, nonce.data(), expand_label("key", 32).data());
  return record;
}

}  // namespace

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

TEST_F(Tls, AReplyThatWaitsForTheRestOfAHandshakeMessageTimesOut) {
  gateway.start(listener_with(certificate) + "workers: 1\ntimeouts: {body: 300ms}");
  SSL* session = certificate.client(TLS1_3_VERSION);
  SSL_set_ciphersuites(session, "TLS_CHACHA20_POLY1305_SHA256");
  SSL_CTX_set_keylog_callback(SSL_get_SSL_CTX(session), note_traffic_secret);
  Connection client(gateway.port);
  ASSERT_TRUE(client.start_tls(session));
  client.send(request_text("POST", "/", "", {"Content-Length: 5"}));
  const auto record = half_a_key_update();
  ASSERT_EQ(write(SSL_get_fd(session), record.data(), record.size()), std::ssize(record));
  EXPECT_TRUE(eventually([&] { return gateway.metric("stile_connections_open") == 0; }));
  EXPECT_EQ(read_message(client).status, 0);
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
