#include "tests/support/tls.hpp"

#include <openssl/ssl.h>

namespace e2e {
namespace {

SSL* only_session_of(SSL_CTX* context, void (*take_side)(SSL*)) {
  SSL* session = SSL_new(context);
  SSL_CTX_free(context);
  take_side(session);
  return session;
}

}  // namespace

Certificate::Certificate(const std::string& names) {
  const Finished made =
      run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj",
           "/CN=stile test", "-addext", "subjectAltName=" + names, "-keyout", key_file(), "-out", file()});
  if (made.status != 0) throw std::runtime_error("openssl: " + made.err);
}

SSL* Certificate::server() const {
  SSL_CTX* context = SSL_CTX_new(TLS_server_method());
  SSL_CTX_use_certificate_chain_file(context, file().c_str());
  SSL_CTX_use_PrivateKey_file(context, key_file().c_str(), SSL_FILETYPE_PEM);
  return only_session_of(context, SSL_set_accept_state);
}

SSL* Certificate::client(int version) const {
  SSL_CTX* context = SSL_CTX_new(TLS_client_method());
  SSL_CTX_load_verify_file(context, file().c_str());
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_security_level(context, 0);  // So that it is the server that refuses an old version.
  SSL_CTX_set_min_proto_version(context, version);
  SSL_CTX_set_max_proto_version(context, version);
  return only_session_of(context, SSL_set_connect_state);
}

}  // namespace e2e
