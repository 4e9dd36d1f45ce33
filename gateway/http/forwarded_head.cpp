#include "gateway/http/forwarded_head.hpp"

#include "rules/request/content_coding.hpp"

namespace stile {
namespace {

bool is_own_header(std::string_view name) {
  return name.size() >= 6 && to_lower(name[1]) == 't' && is_header_named(name.substr(0, 6), "Stile-");
}

bool is_credential(std::string_view name, const Config& config) {
  const auto is_named = [&](const ParamName& each) { return is_header_named(name, each.written()); };
  const auto reads_it = [&](const Key& key) {
    return key.source == Source::header && std::ranges::any_of(key.names, is_named);
  };
  return lists("Cookie,Authorization,Proxy-Authorization", name) ||
         (!iequals(name, "Origin") && std::ranges::any_of(config.keys, reads_it));
}

/// Gathers the forwarding headers that are kept from a trusted proxy.
struct Forwarded {
  /// Whether the line stays as it is.
  bool add(std::string_view name) {
    const bool is_chain = iequals(name, "X-Forwarded-For");
    has_chain |= is_chain;
    has_proto |= iequals(name, "X-Forwarded-Proto");
    has_host |= iequals(name, "X-Forwarded-Host");
    return !is_chain;
  }

  void finish(const Request& request, const HeadChanges& changes, std::string& out) const {
    out += "X-Forwarded-For: ";
    for (const auto& [name, value] : has_chain ? request.headers : Headers()) {
      if (iequals(name, "X-Forwarded-For") && !value.empty()) append(out, value, ", ");
    }
    changes.peer.append_to(out);
    out += has_proto ? "\r\n" : changes.is_tls ? "\r\nX-Forwarded-Proto: https\r\n" : "\r\nX-Forwarded-Proto: http\r\n";
    if (!has_host && !request.host.empty()) append_header(out, "X-Forwarded-Host", request.host);
  }

  bool has_chain = false;
  bool has_proto = false;
  bool has_host = false;
};

/// Whether only a trusted proxy may send this header.
bool is_forwarding_header(std::string_view name, std::string_view client_ip_header) {
  const char first = to_lower(name[0]);
  return (first == 'x' && (is_header_named(name, "X-Forwarded-For") || is_header_named(name, "X-Forwarded-Proto") ||
                           is_header_named(name, "X-Forwarded-Host") || is_header_named(name, "X-Real-IP"))) ||
         (first == 'f' && iequals(name, "Forwarded")) || is_header_named(name, client_ip_header);
}

}  // namespace

void write_forwarded_head(const Request& request, std::string_view target, const HeadChanges& changes,
                          std::string& out) {
  out.clear();
  append(out, request.method, " ", changes.preflight_of != nullptr ? request.path : target, " HTTP/1.1\r\n");
  append_header(out, "Host", request.host.empty() ? "localhost" : request.host);
  Forwarded forwarded;
  copy_headers(request.headers, out, [&](const Header& header) {
    const std::string_view name = header.name;
    if (is_forwarding_header(name, changes.client_ip_header)) {
      // A proxy that sets X-Forwarded-For passes on a client's X_Forwarded_For, which many apps take for the same.
      return changes.is_peer_trusted && (is_spelled_with_dashes(name) || iequals(name, changes.client_ip_header)) &&
             forwarded.add(name);
    }
    if (changes.needs_readable_reply && is_header_named(name, "Accept-Encoding")) {
      append_header(out, name, decodable_codings(header.value));
      return false;
    }
    return !is_own_header(name) && (changes.preflight_of == nullptr || !is_credential(name, *changes.preflight_of));
  });
  forwarded.finish(request, changes, out);
  if (!changes.request_id.empty()) append_header(out, "X-Request-Id", changes.request_id);
}

std::string forwarded_trailers(std::string_view lines) {
  std::string kept;
  while (!lines.empty()) {
    const std::string_view line = take_until(lines, '\n');
    const std::string_view name = before(line, ':');
    if (!is_own_header(name) && !is_forwarding_header(name, {})) append(kept, line, "\n");
  }
  return kept;
}

}  // namespace stile
