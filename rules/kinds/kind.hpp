#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "rules/keys/key.hpp"
#include "rules/op.hpp"

namespace stile {

struct Config;
struct Findings;
struct Url;
class JsonWriter;
class Section;

/// When a rule is tested. A refusal at one step ends the request there. engine.lua holds these numbers too.
enum class Step { deny, repeats, limits, guards, checking_codes, sending_codes };

/// Randomness, which comes from outside so that rules/ stays a pure function of its inputs.
class Chance {
 public:
  static constexpr std::size_t kTokenSize = 12;
  virtual ~Chance() = default;
  /// Appends bytes that no other request on any gateway has.
  virtual void append_token(std::string& out) = 0;
  /// Unpredictable and uniform, from 0 to `bound - 1`.
  virtual unsigned below(unsigned bound) = 0;
};

using Values = std::span<const Value* const>;

/// A message for someone other than the app, to go out once the app has answered with success.
struct Callout {
  const Rule* rule = nullptr;
  std::string headers;
  std::string body;
};

/// What the rules that admitted a request ask of the gateway.
struct Effects {
  std::string app_headers;  ///< Whole lines.
  std::vector<Callout> callouts;
  const ReplyTemplate* accept = nullptr;
};

struct State {
  bool holds_something = false;
  std::string words;
  bool is_done = false;  ///< A claim that `export` lists.
};

/// One rule's kind with its settings: the half of its logic that runs in the gateway. The other half is the Lua module
/// of the same name. The gateway knows a kind only by what this class says of it.
class Kind {
 public:
  virtual ~Kind() = default;

  Step step = Step::deny;
  /// Part of each record's name: the kind of state and its format's version.
  std::string record_tag;
  /// Further keys that it reads, for `write_argument`.
  std::vector<const Key*> inputs;
  /// How long a request may wait while the answer is `wait`.
  Duration wait{};
  /// If not zero, what is taken lapses after this long unless it is renewed.
  Duration lease{};
  /// Where its callouts go. If this is null, their bodies go to the log.
  const Url* calls_out = nullptr;
  bool holds_until_reply_ends = false;
  /// It keeps a successful reply, and gives it to a repeat as its answer's text.
  bool replays = false;
  /// Its answers' numbers are a limit, what is left of it, and the milliseconds until more is.
  bool reports_quota = false;
  bool success_clears = false;
  /// Only time ends its refusal, so that may be repeated from memory for a moment.
  bool refusal_is_lasting = false;
  /// Values can be marked as done, imported and exported.
  bool keeps_claims = false;
  bool keeps_claims_forever = false;

  /// Guards hold a token, so settling one twice is harmless.
  [[nodiscard]] bool is_guard() const { return step >= Step::guards; }

  /// Runs once every rule is read, for what depends on other rules.
  virtual void link(const Config& /*config*/, Rule& /*rule*/, Findings& /*findings*/) {}
  /// What it does, in words. `whom` is as in "for each phone".
  [[nodiscard]] virtual std::string describe(std::string_view whom) const = 0;

  /// The arguments of its Lua module.
  virtual void write_settings(std::vector<double>& /*settings*/, Instant /*now*/) const {}
  virtual void write_argument(Values /*inputs*/, Chance& /*chance*/, std::string& /*argument*/) const {}
  [[nodiscard]] virtual Refusal refusal(const Answer& answer) const = 0;
  virtual void add_effects(const Rule& /*rule*/, Values /*key*/, const Answer& /*answer*/, Effects& /*effects*/) const {
  }
  /// Whether this outcome changes what was taken.
  [[nodiscard]] virtual bool settles(Outcome /*outcome*/) const { return true; }
  /// Reads the numbers of an `inspect`, and writes them as fields too.
  virtual State state(std::span<const double> /*numbers*/, JsonWriter& /*json*/) const { return {}; }
};

/// A rule that is being read. Its scope and conditions are there already.
struct RuleSource {
  Section& section;
  Config& config;
  Rule& rule;
};

struct KindType {
  std::string_view name;      ///< The setting that makes a rule this kind, and its Lua module.
  std::string_view settings;  ///< The others that it takes, with spaces between.
  std::unique_ptr<Kind> (*read)(RuleSource& source);
};

std::span<const KindType* const> kind_types();

template <class Derived>
std::unique_ptr<Kind> read_kind(RuleSource& source) {
  return std::make_unique<Derived>(source);
}

enum class KeyIs { optional, required };
/// Reads what every kind with records takes: `key`, `success` and `failure`.
void read_key_and_outcomes(RuleSource& source, KeyIs need);
void read_if_store_down(RuleSource& source);

inline double to_number(Duration span) { return static_cast<double>(span.count()); }
inline Duration to_duration(double number) { return Duration(static_cast<long>(number)); }

}  // namespace stile
