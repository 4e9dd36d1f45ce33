#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "rules/request/header_params.hpp"
#include "rules/request/message.hpp"

namespace stile {

/// A request's body, decompressed, with the ways in which an app may read it. More than one can hold.
class Body {
 public:
  /// `sent` must outlast this.
  Body(Headers headers, std::string_view sent, std::size_t limit);
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;

  /// Only if it is a form, multipart or JSON.
  [[nodiscard]] const HeaderParams& type() const { return *type_->params; }

  std::string_view text;
  std::string_view compressed;  ///< The body as sent, if that is not `text`.
  Charset charset = Charset::utf8;
  bool is_form = false;
  bool is_multipart = false;
  bool is_json = false;
  /// XML and the like: apps bind parameters from it, and stile does not read it.
  bool is_other_structure = false;
  bool is_too_large = false;
  /// Why nobody can tell what an app would read from it; empty if one can.
  std::string_view unreadable;

 private:
  /// What the Content-Type alone says.
  struct Type {
    explicit Type(std::string_view its_text);
    std::string declared;
    std::optional<HeaderParams> params;
    Charset charset = Charset::utf8;
    bool is_form = false;
    bool is_multipart = false;
    bool is_json = false;
    bool is_other_structure = false;
  };

  void classify(Headers headers);

  std::shared_ptr<const Type> type_;
  std::string inflated_;
};

}  // namespace stile
