#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <vector>

#include "rules/request/json.hpp"
#include "rules/request/message.hpp"

namespace stile {

enum class Outcome { undelivered, success, failure, unknown };
std::string_view name_of(Outcome outcome);

/// The most of a reply's body that is judged or replayed.
constexpr std::size_t kLargestJudgedBody = 1 << 20;

/// The app's reply, as far as it has come.
class AppReply {
 public:
  AppReply(int status, Headers headers) : status_(status), headers_(headers) {}

  /// The reply is over. Takes its whole body as the app sent it, or nothing if that is absent, partial or too large.
  void end(std::optional<std::string_view> body);
  /// The reply goes on, but its body will not be judged.
  void give_up_on_body() { awaits_body_ = false; }

  [[nodiscard]] int status() const { return status_; }
  [[nodiscard]] Headers headers() const { return headers_; }
  [[nodiscard]] bool awaits_body() const { return awaits_body_; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  /// The form in which it waits in Redis to be replayed; empty without its whole body.
  [[nodiscard]] std::string stored() const;
  /// The body, decompressed and in UTF-8; nothing if that cannot be had.
  std::optional<std::string_view> text();

 private:
  int status_;
  Headers headers_;
  bool awaits_body_ = true;
  bool has_ended_ = false;
  bool is_decoded_ = false;
  std::optional<std::string_view> body_;
  std::optional<std::string_view> text_;
  std::string storage_;
};

/// A rule's `success` or `failure`. All that it states must hold.
struct ReplyTest {
  struct Scalar {
    JsonType type;
    std::string text;
  };
  struct JsonTest {
    std::string path;
    std::vector<Scalar> any_of;
  };
  struct HeaderTest {
    std::string name;
    std::vector<std::string> any_of;
  };
  std::bitset<600> statuses;
  std::vector<JsonTest> json;
  std::vector<std::string> contains_any;
  std::vector<HeaderTest> headers;
  bool is_stated = false;

  void add_statuses(long first, long last) {
    while (first <= last) statuses.set(first++);
  }
  [[nodiscard]] bool reads_body() const { return !json.empty() || !contains_any.empty(); }
};

struct Judge {
  Judge();

  ReplyTest success;
  ReplyTest failure;

  [[nodiscard]] bool is_stated() const { return success.is_stated || failure.is_stated; }
  [[nodiscard]] bool reads_body() const { return success.reads_body() || failure.reads_body(); }
  /// Nothing while the body decides and is still awaited.
  [[nodiscard]] std::optional<Outcome> outcome_of(AppReply& reply) const;
};

}  // namespace stile
