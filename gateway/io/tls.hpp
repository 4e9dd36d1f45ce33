#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>

namespace stile {

struct TlsSessionDeleter {
  void operator()(SSL* session) const;
};
using TlsSession = std::unique_ptr<SSL, TlsSessionDeleter>;

/// TLS 1.2 and 1.3. Copies share one OpenSSL context. The makers throw Failure.
class TlsContext {
 public:
  TlsContext() = default;
  static TlsContext for_server(const std::string& cert, const std::string& key);
  /// Trusts `ca`, or else the system's authorities or SSL_CERT_FILE.
  static TlsContext for_client(const std::string& ca = {}, const std::string& cert = {}, const std::string& key = {});

  explicit operator bool() const { return context_ != nullptr; }
  [[nodiscard]] TlsSession accept() const;
  /// The peer's certificate must be for `host`.
  [[nodiscard]] TlsSession connect(const std::string& host) const;

 private:
  explicit TlsContext(SSL_CTX* context);
  void load_identity(const std::string& cert, const std::string& key) const;

  std::shared_ptr<SSL_CTX> context_;
};

/// Why a session failed, given OpenSSL's error code, which may be zero.
std::string tls_problem(const SSL* session, unsigned long error);

}  // namespace stile
