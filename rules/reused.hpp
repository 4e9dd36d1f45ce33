#pragma once

#include <memory>
#include <span>
#include <vector>

namespace stile {

/// A list whose items stay where they are and keep their memory after `clear`, so that steady traffic allocates
/// nothing. An item that `add` returns may hold what its last user left in it.
template <class Item>
class Reused {
 public:
  Item& add() {
    if (spare_ == storage_.size()) storage_.push_back(std::make_unique<Item>());
    return *used_.emplace_back(storage_[spare_++].get());
  }
  void clear() {
    used_.clear();
    spare_ = 0;
  }
  /// The items in use, which may be reordered.
  [[nodiscard]] std::vector<Item*>& items() { return used_; }
  [[nodiscard]] std::span<Item* const> items() const { return used_; }

 private:
  std::vector<std::unique_ptr<Item>> storage_;
  std::vector<Item*> used_;
  std::size_t spare_ = 0;
};

}  // namespace stile
