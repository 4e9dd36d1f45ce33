#include "rules/config/readers.hpp"
#include "rules/kinds/limit.hpp"
#include "rules/kinds/window.hpp"

namespace stile {
namespace {

class Quota : public Limit {
 public:
  explicit Quota(RuleSource& source) : Limit(source), window_(source) {
    constexpr std::size_t kLongestList = 16;
    record_tag = {window_.letter(), '1'};
    reports_quota = true;
    read_ban(source.section);
    const Setting list = source.section["quota"];
    for (const Setting& item : list.list()) {
      const Allowance allowance = window_.read_allowance(item);
      if (std::ranges::count(allowances_, allowance.span, &Allowance::span) > 0 && Allowance::parse(item.text())) {
        item.error("two quotas of one list have the same span");
      }
      allowances_.push_back(allowance);
    }
    if (allowances_.size() > kLongestList) list.error("a list holds at most 16 quotas");
    std::ranges::sort(allowances_, {}, &Allowance::span);
    const Setting clears = source.section["success_clears"];
    success_clears = clears.flag();
    if (success_clears && charge() != Charge::failure) clears.error("'success_clears' needs 'charge: failure'");
  }

  [[nodiscard]] std::string describe(std::string_view whom) const override {
    std::vector<std::string> parts;
    for (const Allowance& allowance : allowances_) parts.push_back(allowance.in_words());
    return concat("at most ", join(parts, " and "), window_.in_words(), " ", whom, charge_and_ban_in_words(),
                  success_clears ? "; a success clears the count" : "");
  }

  void write_settings(std::vector<double>& settings, Instant now) const override {
    write_ban(settings);
    settings.insert(settings.end(), {window_.slides() ? 1.0 : 0.0, success_clears ? 1.0 : 0.0,
                                     static_cast<double>(allowances_.size())});
    for (const Allowance& allowance : allowances_) window_.write(allowance, now, settings);
  }

 private:
  Window window_;
  std::vector<Allowance> allowances_;
};

}  // namespace

extern const KindType kQuota{"quota", "key success failure if_store_down charge window ban ban_restarts success_clears",
                             read_kind<Quota>};

}  // namespace stile
