#pragma once

#include <openssl/types.h>

#include <string>

#include "tests/support/system.hpp"

namespace e2e {

/// A fresh self-signed certificate. The sessions that it makes are for `Connection::start_tls`.
class Certificate {
 public:
  /// `names` as OpenSSL spells alternative names.
  explicit Certificate(const std::string& names = "IP:127.0.0.1,DNS:localhost");

  [[nodiscard]] std::string file() const { return folder_ / "cert.pem"; }
  [[nodiscard]] std::string key_file() const { return folder_ / "key.pem"; }

  [[nodiscard]] SSL* server() const;
  /// Trusts this certificate alone. With a `version`, it speaks no other.
  [[nodiscard]] SSL* client(int version = 0) const;

 private:
  Folder folder_;
};

}  // namespace e2e
