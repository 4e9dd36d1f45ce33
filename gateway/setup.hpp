#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "gateway/io/tls.hpp"
#include "gateway/observe/log.hpp"
#include "rules/config/config.hpp"

namespace stile {

/// A loaded file with the certificates that it names: all that a reload replaces.
struct Setup {
  /// Throws Failure with a `FILE:LINE: what is wrong` line for each error.
  static Setup load(const std::filesystem::path& file);
  /// Opens the certificates, which commands that only ask Redis need no right to. Throws Failure.
  void open_certificates();

  std::filesystem::path file;
  std::string text;
  std::shared_ptr<const Config> config;
  std::vector<std::string> warnings;
  std::vector<TlsContext> listener_tls;  ///< One for each of `config->listeners`.
  TlsContext client_tls;
  AccessSink access_log;
};

/// Throws Failure.
std::string read_config_text(const std::filesystem::path& file);

}  // namespace stile
