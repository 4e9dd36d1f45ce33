#include "gateway/io/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "gateway/io/file.hpp"
#include "rules/request/address.hpp"
#include "rules/text/concat.hpp"

namespace stile {
namespace {

std::string reason_for(unsigned long error) {
  if (ERR_SYSTEM_ERROR(error)) return error_text(ERR_GET_REASON(error));
  const char* reason = ERR_reason_error_string(error);
  return reason != nullptr ? reason : "the connection ended";
}

void require(long status, std::string_view what) {
  if (status == 1) return;
  const unsigned long error = ERR_get_error();
  ERR_clear_error();
  throw Failure(concat("cannot use ", what, ": ", reason_for(error)));
}

int choose_http1(SSL* /*session*/, const unsigned char** chosen, unsigned char* chosen_size,
                 const unsigned char* offered, unsigned offered_size, void* /*data*/) {
  constexpr std::string_view kHttp1 = "\x08http/1.1";
  const std::size_t at = std::string_view(reinterpret_cast<const char*>(offered), offered_size).find(kHttp1);
  if (at == npos) return SSL_TLSEXT_ERR_NOACK;
  *chosen = offered + at + 1;
  *chosen_size = kHttp1.size() - 1;
  return SSL_TLSEXT_ERR_OK;
}

}  // namespace

void TlsSessionDeleter::operator()(SSL* session) const { SSL_free(session); }

TlsContext::TlsContext(SSL_CTX* context) : context_(context, SSL_CTX_free) {
  require(SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION), "TLS");
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context,
                   SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_read_ahead(context, 1);
  // Without this, OpenSSL would ask on the terminal for an encrypted key's password.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
}

void TlsContext::load_identity(const std::string& cert, const std::string& key) const {
  require(SSL_CTX_use_certificate_chain_file(context_.get(), cert.c_str()), "the certificate " + cert);
  require(SSL_CTX_use_PrivateKey_file(context_.get(), key.c_str(), SSL_FILETYPE_PEM), "the key " + key);
  require(SSL_CTX_check_private_key(context_.get()), concat("the key ", key, " with ", cert));
}

TlsContext TlsContext::for_server(const std::string& cert, const std::string& key) {
  TlsContext tls(SSL_CTX_new(TLS_server_method()));
  SSL_CTX* context = tls.context_.get();
  tls.load_identity(cert, key);
  require(SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20"), "TLS");
  // Sessions resume by ticket. A cache would be a lock that the workers share.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 1);
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_alpn_select_cb(context, choose_http1, nullptr);
  return tls;
}

TlsContext TlsContext::for_client(const std::string& ca, const std::string& cert, const std::string& key) {
  TlsContext tls(SSL_CTX_new(TLS_client_method()));
  SSL_CTX* context = tls.context_.get();
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  require(ca.empty() ? SSL_CTX_set_default_verify_paths(context) : SSL_CTX_load_verify_file(context, ca.c_str()),
          ca.empty() ? "the system's certificates" : "the certificates in " + ca);
  if (!cert.empty()) tls.load_identity(cert, key);
  return tls;
}

TlsSession TlsContext::accept() const {
  TlsSession session(SSL_new(context_.get()));
  SSL_set_accept_state(session.get());
  return session;
}

TlsSession TlsContext::connect(const std::string& host) const {
  TlsSession session(SSL_new(context_.get()));
  SSL_set_connect_state(session.get());
  if (Address::parse(host)) {
    X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session.get()), host.c_str());
  } else {
    SSL_set1_host(session.get(), host.c_str());
    SSL_set_tlsext_host_name(session.get(), host.c_str());
  }
  return session;
}

std::string tls_problem(const SSL* session, unsigned long error) {
  const long verdict = SSL_get_verify_result(session);
  return concat("TLS: ", verdict != X509_V_OK ? concat("bad certificate: ", X509_verify_cert_error_string(verdict))
                                              : reason_for(error));
}

}  // namespace stile
