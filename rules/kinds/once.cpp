#include "rules/config/readers.hpp"
#include "rules/text/digest.hpp"
#include "rules/text/json_writer.hpp"

namespace stile {
namespace {

class Once : public Kind {
 public:
  explicit Once(RuleSource& source) {
    step = Step::guards;
    record_tag = "o1";
    lease = 10s;
    keeps_claims = true;
    read_key_and_outcomes(source, KeyIs::required);
    read_if_store_down(source);
    Section& section = source.section;
    const Setting period = section["once"];
    keeps_claims_forever = period.is_word("forever");
    period_ = keeps_claims_forever ? 0ms : period.duration(1s);
    if (keeps_claims_forever && !source.rule.judge.is_stated()) {
      period.error("'once: forever' needs 'success' or 'failure', since many apps report a failure with status 200");
    }
    hold_unknown_ = section["hold_unknown"].duration(keeps_claims_forever ? 10min : period_, 0ms);
    wait = section["wait"].duration(0ms, 0ms);
    read_caller(section["replay_to"], source);
  }

  [[nodiscard]] std::string describe(std::string_view whom) const override {
    std::string words = concat("one success ", whom, keeps_claims_forever ? ", ever" : " in " + in_words(period_));
    if (wait > 0ms) append(words, "; a duplicate waits up to ", in_words(wait), " for the first");
    if (replays) append(words, "; a repeat by the same ", inputs[0]->name, " gets the first reply again");
    return words;
  }

  void write_settings(std::vector<double>& settings, Instant /*now*/) const override {
    settings = {to_number(period_), to_number(hold_unknown_), to_number(lease), wait > 0ms ? 1.0 : 0.0,
                replays ? 1.0 : 0.0};
  }

  void write_argument(Values values, Chance& chance, std::string& argument) const override {
    chance.append_token(argument);
    for (const Value* value : values) argument += bytes_of(digest_of({value->text}));
  }

  [[nodiscard]] Refusal refusal(const Answer& answer) const override {
    enum Reason { taken, under_way, differs };
    if (answer.number(0) == differs) return {422, "This key was used for a different request."};
    return {409, answer.number(0) == under_way ? "The same request is still under way."
                                               : "This has been submitted already."};
  }

  State state(std::span<const double> numbers, JsonWriter& json) const override {
    enum Claim { free, under_way, unknown, done };
    const auto claim = static_cast<int>(numbers[0]);
    const Duration left = to_duration(numbers[1]);
    json.field("state", claim == free ? "free" : claim == done ? "done" : "pending");
    if (claim == free) return {false, "free"};
    if (claim == under_way) return {true, "pending: a request is under way"};
    if (left > 0ms) json.field("free_in", whole_seconds(left));
    return {true,
            concat(claim == done ? "done" : "pending: the outcome is unknown",
                   left > 0ms ? ", free in " + roughly(left) : ", for ever"),
            claim == done};
  }

 private:
  void read_caller(const Setting& setting, const RuleSource& source) {
    const Key* caller = read_key_name(setting, source.config);
    if (caller == nullptr) return;
    if (keeps_claims_forever) setting.error("'replay_to' would keep replies for ever; give 'once' a period");
    if (caller->form == Form::ip || caller->missing == Missing::ip || caller->source == Source::request) {
      setting.error(
          "'replay_to' must name the caller, as a session cookie or Authorization does: strangers can share an "
          "address or send the same request, and would get each other's replies");
    }
    replays = true;
    // If the rule has a fingerprint of its own, a field that it ignores must not make a repeat differ.
    const auto own = std::ranges::find(source.rule.key, Source::request, &Key::source);
    inputs = {caller, own != source.rule.key.end()
                          ? *own
                          : &*std::ranges::find(source.config.keys, Source::request, &Key::source)};
  }

  Duration period_{};  ///< Zero for ever.
  Duration hold_unknown_{};
};

}  // namespace

extern const KindType kOnce{"once", "key success failure if_store_down hold_unknown wait replay_to", read_kind<Once>};

}  // namespace stile
