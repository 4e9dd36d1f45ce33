#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "rules/config/document.hpp"
#include "rules/config/units.hpp"

namespace stile {

/// One value of the file, or its absence. A reader that meets a bad value records the error and returns its fallback,
/// so that one run finds every error.
class Setting {
 public:
  Setting(const Node* node, std::string_view name, int line, Findings& findings)
      : node_(node), name_(name), line_(node != nullptr ? node->line : line), findings_(&findings) {}

  explicit operator bool() const { return node_ != nullptr; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int line() const { return line_; }
  [[nodiscard]] const Node* node() const { return node_; }
  [[nodiscard]] Findings& findings() const { return *findings_; }
  [[nodiscard]] bool is(Node::Type type) const { return node_ != nullptr && node_->type == type; }
  [[nodiscard]] bool is_word(std::string_view word) const;

  void error(std::string message) const;
  /// "'NAME' must be WHAT, not 'TEXT'".
  void must_be(std::string_view what) const;

  /// Nothing if it is absent or is not one value.
  [[nodiscard]] std::optional<std::string> scalar() const;
  [[nodiscard]] std::string text(std::string_view fallback = {}) const {
    return scalar().value_or(std::string(fallback));
  }
  [[nodiscard]] bool flag(bool fallback = false) const;
  [[nodiscard]] long whole(long least, long most, long fallback) const;
  [[nodiscard]] Duration duration(Duration fallback, Duration least = 1ms) const;
  [[nodiscard]] std::size_t size(std::size_t least, std::size_t most, std::size_t fallback) const;
  [[nodiscard]] Allowance allowance() const;

  /// The enumerator at the place of the name given.
  template <class Enum>
  [[nodiscard]] Enum choice(std::initializer_list<std::string_view> names, Enum fallback) const {
    return static_cast<Enum>(index_among(names).value_or(static_cast<std::size_t>(fallback)));
  }

  enum class Empty { is_error, is_fine };
  /// The items of a list, or the one bare item.
  [[nodiscard]] std::vector<Setting> list(Empty empty = Empty::is_error) const;
  /// The members of a mapping whose names are the user's.
  [[nodiscard]] std::vector<Setting> members() const;

 private:
  [[nodiscard]] std::optional<std::size_t> index_among(std::span<const std::string_view> names) const;

  const Node* node_;
  std::string name_;
  int line_;
  Findings* findings_;
};

/// A mapping whose names are stile's. Whatever was not asked for by the time of `finish` is an error.
class Section {
 public:
  /// `sort` names the mapping in the vocabulary.
  Section(const Setting& setting, std::string sort);

  Setting operator[](std::string_view name);
  Setting required(std::string_view name);
  [[nodiscard]] bool has(std::string_view name) const;
  /// Makes the setting an error, if it is there: "'NAME' WHY".
  void forbid(std::string_view name, std::string_view why);
  void finish();

  [[nodiscard]] const Setting& whole() const { return whole_; }

 private:
  Setting whole_;
  std::string sort_;
  std::vector<Setting> unread_;
  std::vector<std::string_view> known_;
};

/// "; did you mean 'x'?" for the candidate nearest to `name`, or nothing if none is near.
std::string suggestion(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace stile
