#pragma once

#include <string>
#include <string_view>

#include "rules/request/message.hpp"

namespace stile {

enum class Decoding { done, undecodable, too_large };

/// Undoes the Content-Encoding in `headers`. If there is one, `body` then points into `storage`.
Decoding decode_content(Headers headers, std::size_t limit, std::string_view& body, std::string& storage);

/// The members of an Accept-Encoding that `decode_content` can undo.
std::string decodable_codings(std::string_view accept_encoding);

}  // namespace stile
