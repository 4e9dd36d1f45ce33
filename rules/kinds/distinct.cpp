#include "rules/config/readers.hpp"
#include "rules/kinds/limit.hpp"
#include "rules/kinds/window.hpp"
#include "rules/text/digest.hpp"

namespace stile {
namespace {

class Distinct : public Limit {
 public:
  explicit Distinct(RuleSource& source) : Limit(source), window_(source) {
    // A key's values share one record, which each request rewrites.
    constexpr long kMostValues = 10'000;
    record_tag = {'d', window_.letter(), '1'};
    const Setting distinct = source.section["distinct"];
    allowance_ = window_.read_allowance(distinct);
    if (allowance_.count > kMostValues) distinct.error("'distinct' counts at most 10000 values for a key");
    const Setting of = source.section.required("of");
    if (const Key* key = read_key_name(of, source.config)) {
      if (std::ranges::count(source.rule.key, key) > 0)
        of.error("'of' must not be part of 'key': it would only ever have one value");
      inputs = {key};
    }
  }

  [[nodiscard]] std::string describe(std::string_view whom) const override {
    return concat("different values of ", inputs[0]->name, ", at most ", allowance_.in_words(), window_.in_words(), " ",
                  whom, charge_and_ban_in_words());
  }

  void write_settings(std::vector<double>& settings, Instant now) const override {
    settings.push_back(window_.slides() ? 1 : 0);
    window_.write(allowance_, now, settings);
  }

  void write_argument(Values values, Chance& /*chance*/, std::string& argument) const override {
    constexpr std::size_t kStoredOfDigest = 12;
    argument = bytes_of(digest_of({values[0]->is_stand_in ? "~" : "", values[0]->text})).substr(0, kStoredOfDigest);
  }

 private:
  Window window_;
  Allowance allowance_;
};

}  // namespace

extern const KindType kDistinct{"distinct", "key success failure if_store_down charge window of", read_kind<Distinct>};

}  // namespace stile
