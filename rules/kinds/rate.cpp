#include "rules/config/readers.hpp"
#include "rules/kinds/limit.hpp"

namespace stile {
namespace {

class Rate : public Limit {
 public:
  explicit Rate(RuleSource& source) : Limit(source), rate_(source.section["rate"].allowance()) {
    record_tag = "r1";
    const Setting burst = source.section["burst"];
    burst_ = burst.whole(1, 1'000'000'000, rate_.count);
    if (burst_ / rate_.count > 100 * 365 * 24h / rate_.span)
      burst.error("this 'burst' would take over a century to refill");
    read_ban(source.section);
  }

  [[nodiscard]] std::string describe(std::string_view whom) const override {
    return concat(rate_.in_words(), " ", whom, ", in bursts of up to ", Decimal(burst_), charge_and_ban_in_words());
  }

  void write_settings(std::vector<double>& settings, Instant /*now*/) const override {
    write_ban(settings);
    settings.insert(settings.end(),
                    {to_number(rate_.span) / static_cast<double>(rate_.count), static_cast<double>(burst_)});
  }

 private:
  Allowance rate_;
  long burst_;
};

}  // namespace

extern const KindType kRate{"rate", "key success failure if_store_down charge burst ban ban_restarts", read_kind<Rate>};

}  // namespace stile
