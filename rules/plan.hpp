#pragma once

#include <optional>
#include <vector>

#include "rules/config/config.hpp"
#include "rules/keys/key_reader.hpp"

namespace stile {

/// What one rule made of one request.
enum class Tally { none, allowed, refused, shadow_refused, store_down };
inline constexpr std::array kReportedTallies{Tally::allowed, Tally::refused, Tally::shadow_refused, Tally::store_down};
std::string_view name_of(Tally tally);

/// One rule's part in one request.
struct Check {
  const Rule* rule = nullptr;
  std::vector<const Value*> values;  ///< One for each of `rule->reads`.
  bool is_applied = false;           ///< Its conditions hold and its keys are there.
  Tally tally = Tally::none;

  Op admit;
  Op settle;
  bool is_decided = false;    ///< It is not asked again in this try.
  bool is_held = false;       ///< Something was taken, or may have been, and is not settled yet.
  bool is_charged = false;    ///< Its hit stands.
  bool owes_callout = false;  ///< Its message has not gone out.
  std::optional<Outcome> outcome;

  [[nodiscard]] const Kind& kind() const { return *rule->kind; }
  [[nodiscard]] Values key() const {
    return Values(values).subspan(rule->when.size() + rule->unless.size(), rule->key.size());
  }
  [[nodiscard]] Values inputs() const { return Values(values).last(kind().inputs.size()); }
  /// The kind's refusal, under the rule's name and in its words.
  [[nodiscard]] Refusal refusal() const;
};

/// From a request to the checks that it must pass: steps 1 to 3 of its life. Keeps its memory between requests.
class Plan {
 public:
  void clear();
  /// After `clear`, finds the rules whose host, path and method match.
  void match(const Config& config, const Request& request);

  [[nodiscard]] bool is_enforced() const { return is_enforced_; }
  enum class BodyNeed { none, for_shadow_rules, required };
  [[nodiscard]] BodyNeed body_need() const { return body_need_; }

  /// Reads the keys, drops the rules that do not apply, and tries the `deny` rules. Without `body`, which is one that
  /// was too large to read, the rules that need it are dropped too.
  std::optional<Refusal> prepare(const Request& request, std::optional<std::string_view> body, Chance& chance);

  /// The rules that match, in the order of the file.
  [[nodiscard]] std::span<Check* const> matches() const { return matches_.items(); }
  /// Those that are left for Redis to answer, by step and then in the order of the file.
  [[nodiscard]] std::span<Check* const> checks() const { return checks_; }
  /// A rule's path with placeholders that matched, whatever the method. Logs show it in place of the request's.
  [[nodiscard]] const PathPattern* keyed_path() const { return keyed_path_; }

  /// The place in `config.routes` of the first route that matches.
  std::optional<std::size_t> route(const Config& config, const Request& request);

 private:
  void add_match(const Rule& rule, const PathPattern& path, Segments segments);
  /// Whether the rule applies. If a key is at fault, that is `bad`.
  bool applies(Check& check, const Request& request, const Value*& bad);
  Refusal refuse_key(const Check& check, const Value& value);

  PathReader paths_;
  KeyReader keys_;
  Reused<Check> matches_;
  std::vector<std::pair<const Check*, Reading*>> segments_;
  std::vector<Check*> checks_;
  std::string detail_;
  const PathPattern* keyed_path_ = nullptr;
  std::size_t max_body_ = 0;
  BodyNeed body_need_ = BodyNeed::none;
  bool is_enforced_ = false;
};

inline Refusal too_large_refusal() { return {413, "The body is larger than this service accepts."}; }

}  // namespace stile
