#pragma once

#include <string>

#include "gateway/http/reader.hpp"
#include "rules/config/config.hpp"

namespace stile {

/// How a request's head changes on its way to the app.
struct HeadChanges {
  Address peer;
  bool is_peer_trusted = false;
  bool is_tls = false;
  std::string_view client_ip_header;
  std::string_view request_id;  ///< Empty if the request brings its own.
  /// Set for a preflight on a guarded path, which loses its query, its credentials and the headers that are keys there.
  const Config* preflight_of = nullptr;
  bool needs_readable_reply = false;
};

/// Sets `out` to the request line and headers for the app, without framing or the blank line.
void write_forwarded_head(const Request& request, std::string_view target, const HeadChanges& changes,
                          std::string& out);

/// Trailer lines without those that could pass for the gateway's own word.
std::string forwarded_trailers(std::string_view lines);

}  // namespace stile
