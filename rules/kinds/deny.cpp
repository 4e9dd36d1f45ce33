#include "rules/config/readers.hpp"

namespace stile {
namespace {

/// Has no records, and so no Lua.
class Deny : public Kind {
 public:
  explicit Deny(RuleSource& source) {
    const Setting deny = source.section["deny"];
    if (!deny.flag(true)) deny.error("'deny: false' would do nothing; remove the rule, or give it 'mode: shadow'");
  }

  [[nodiscard]] std::string describe(std::string_view /*whom*/) const override { return "refuses them"; }
  [[nodiscard]] Refusal refusal(const Answer& /*answer*/) const override {
    return {403, "This request is not allowed."};
  }
};

}  // namespace

extern const KindType kDeny{"deny", "", read_kind<Deny>};

}  // namespace stile
