#pragma once

#include <string_view>

#include "rules/function_ref.hpp"
#include "rules/request/header_params.hpp"

namespace stile {

struct Part {
  std::string_view name;
  std::string_view filename;
  std::string_view content;
  bool is_file = false;
  /// Some parsers would decode the content first: by its transfer encoding, or as multipart of its own.
  bool is_encoded = false;
  Charset charset = Charset::utf8;
};

/// Visits the parts of a multipart body. Returns false if parsers could disagree on what its parts are.
bool read_multipart(std::string_view body, const HeaderParams& content_type, FunctionRef<void(const Part&)> visit);

}  // namespace stile
