#pragma once

#include <memory>
#include <string>
#include <vector>

#include "rules/keys/condition.hpp"
#include "rules/kinds/kind.hpp"
#include "rules/scope.hpp"

namespace stile {

struct Rule {
  std::string name;
  int line = 0;
  std::size_t id = 0;  ///< Its place in the file.
  Scope scope;
  std::vector<Condition> when;
  std::vector<Condition> unless;
  std::vector<const Key*> key;
  Judge judge;
  std::optional<ReplyTemplate> refuse;
  std::optional<ReplyTemplate> accept;
  bool is_shadow = false;
  bool allows_if_store_down = false;
  const KindType* type = nullptr;
  std::unique_ptr<Kind> kind;

  std::string record_prefix;
  /// Every key that it reads: those of `when`, `unless` and `key`, then the kind's inputs.
  std::vector<const Key*> reads;
  bool needs_body = false;

  /// What the rule does, in plain words.
  [[nodiscard]] std::string sentence() const;
};

}  // namespace stile
