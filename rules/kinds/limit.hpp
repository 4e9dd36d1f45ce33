#pragma once

#include "rules/kinds/kind.hpp"

namespace stile {

/// What `quota`, `rate` and `distinct` share: `charge`, bans, and the answer's numbers.
class Limit : public Kind {
 public:
  [[nodiscard]] Refusal refusal(const Answer& answer) const override;
  [[nodiscard]] bool settles(Outcome outcome) const override;
  State state(std::span<const double> numbers, JsonWriter& json) const override;

 protected:
  enum class Charge { attempt, success, failure };

  explicit Limit(RuleSource& source);
  void read_ban(Section& section);
  /// The first settings of a module with bans, which it hands to limit.lua.
  void write_ban(std::vector<double>& settings) const;
  [[nodiscard]] std::string charge_and_ban_in_words() const;
  [[nodiscard]] Charge charge() const { return charge_; }

 private:
  Charge charge_;
  Duration ban_{};
  bool ban_restarts_ = false;
};

}  // namespace stile
