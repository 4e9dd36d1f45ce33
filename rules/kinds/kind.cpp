#include "rules/kinds/kind.hpp"

#include "rules/config/readers.hpp"

namespace stile {

extern const KindType kQuota, kRate, kDistinct, kOnce, kConcurrent, kSendCode, kCheckCode, kDeny;

std::span<const KindType* const> kind_types() {
  static constexpr std::array kAll{&kQuota, &kRate, &kDistinct, &kOnce, &kConcurrent, &kSendCode, &kCheckCode, &kDeny};
  return kAll;
}

void read_key_and_outcomes(RuleSource& source, KeyIs need) {
  const Setting keys = need == KeyIs::required ? source.section.required("key") : source.section["key"];
  for (const Setting& item : keys.list()) {
    const Key* key = read_key_name(item, source.config);
    if (key == nullptr) continue;
    if (std::ranges::count(source.rule.key, key) > 0) item.error(concat("key '", key->name, "' is listed twice"));
    source.rule.key.push_back(key);
  }
  source.rule.judge = read_judge(source.section);
}

void read_if_store_down(RuleSource& source) {
  source.rule.allows_if_store_down = source.section["if_store_down"].choice<bool>({"refuse", "allow"}, false);
}

}  // namespace stile
