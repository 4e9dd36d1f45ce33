#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "rules/keys/key.hpp"

namespace stile {

/// One entry of `when` or `unless`: the key has one of these values.
class Condition {
 public:
  explicit Condition(const Key& key) : key_(&key) {}

  /// Adds a value as the file writes it. Returns what is wrong with it, as in "is invalid: ...", or nothing.
  std::string add(const std::string& written);

  [[nodiscard]] bool holds(const Value& value) const;
  [[nodiscard]] const Key& key() const { return *key_; }
  [[nodiscard]] const std::vector<std::string>& written() const { return written_; }

 private:
  const Key* key_;
  std::vector<std::string> written_;
  std::unordered_set<std::string> values_;
  std::vector<std::string> patterns_;
  std::vector<Network> networks_;
  std::vector<std::string> regions_;
};

}  // namespace stile
