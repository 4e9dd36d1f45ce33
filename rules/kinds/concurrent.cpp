#include "rules/config/readers.hpp"
#include "rules/text/json_writer.hpp"

namespace stile {
namespace {

class Concurrent : public Kind {
 public:
  explicit Concurrent(RuleSource& source) : most_(source.section["concurrent"].whole(1, 10'000, 1)) {
    step = Step::guards;
    record_tag = "l1";
    holds_until_reply_ends = true;
    read_key_and_outcomes(source, KeyIs::optional);
    read_if_store_down(source);
    wait = source.section["wait"].duration(0ms, 0ms);
    lease = source.section["lease"].duration(10s, 100ms);
  }

  [[nodiscard]] std::string describe(std::string_view whom) const override {
    return concat("at most ", Decimal(most_), " at a time ", whom,
                  wait > 0ms ? "; others wait up to " + in_words(wait) : "");
  }

  void write_settings(std::vector<double>& settings, Instant /*now*/) const override {
    settings = {static_cast<double>(most_), to_number(lease), wait > 0ms ? 1.0 : 0.0};
  }

  void write_argument(Values /*inputs*/, Chance& chance, std::string& argument) const override {
    chance.append_token(argument);
  }

  [[nodiscard]] Refusal refusal(const Answer& /*answer*/) const override {
    return {409, "Another request is under way."};
  }

  State state(std::span<const double> numbers, JsonWriter& json) const override {
    const auto held = static_cast<long>(numbers[0]);
    json.field("used", held).field("limit", most_).field("remaining", std::max(0L, most_ - held));
    return {held > 0, concat(Decimal(held), " of ", Decimal(most_), " in flight")};
  }

 private:
  long most_;
};

}  // namespace

extern const KindType kConcurrent{"concurrent", "key success failure if_store_down wait lease", read_kind<Concurrent>};

}  // namespace stile
