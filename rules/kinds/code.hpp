#pragma once

#include "rules/kinds/kind.hpp"

namespace stile {

/// What `send_code` and `check_code` share: one record for each key, and the rule that neither may be skipped.
class CodeKind : public Kind {
 public:
  /// The sending rule's. The checking rule takes them over.
  Duration valid = 5min;
  long tries = 5;

  void write_settings(std::vector<double>& settings, Instant now) const override;
  [[nodiscard]] Refusal refusal(const Answer& answer) const override;
  State state(std::span<const double> numbers, JsonWriter& json) const override;

 protected:
  explicit CodeKind(RuleSource& source);

  /// The value that a code is for: the key's phone or email, else its first part.
  static const std::string& recipient(Values key);
};

}  // namespace stile
