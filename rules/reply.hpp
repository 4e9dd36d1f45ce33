#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "rules/request/message.hpp"
#include "rules/time.hpp"

namespace stile {

/// A reply that the gateway gives itself. Framing is left to whoever sends it.
struct Reply {
  int status = 0;
  std::string headers;  ///< Whole lines.
  std::string body;
  bool is_apps = false;  ///< A replay, which has the app's own Date if any.

  /// From `AppReply::stored`.
  static Reply from_stored(std::string_view stored);
};

/// A `refuse`, an `accept` or one of `replies`. What it leaves out keeps its default.
struct ReplyTemplate {
  std::optional<int> status;
  std::optional<std::string> body;
  std::string type;
  std::string headers;  ///< Whole lines.
};

/// Why the gateway answers in place of the app.
struct Refusal {
  int status = 0;
  std::string_view detail;  ///< Never holds anything that the client sent.
  std::string_view rule = {};
  std::optional<Duration> retry_after = {};
  const ReplyTemplate* custom = nullptr;

  [[nodiscard]] int final_status() const { return custom != nullptr ? custom->status.value_or(status) : status; }
};

inline const ReplyTemplate* if_set(const std::optional<ReplyTemplate>& custom) { return custom ? &*custom : nullptr; }

/// Writes problem+json, a small page if `request_headers` are a browser's, or what the template says.
void render(const Refusal& refusal, Headers request_headers, Reply& reply);

void render_accept(const ReplyTemplate& accept, Reply& reply);

/// Lets a page from one of these origins read the reply.
void append_cors_headers(std::span<const std::string> origins, Headers request_headers, Reply& reply);

std::string_view reason_phrase(int status);

}  // namespace stile
