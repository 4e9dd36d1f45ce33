#pragma once

#include <span>

#include "rules/request/body.hpp"
#include "rules/request/param_name.hpp"
#include "rules/text/digest.hpp"

namespace stile {

/// A digest of method, host, path, query and body. The order of fields with different names, JSON spacing, the
/// multipart boundary and the `ignored` fields do not change it. A body that cannot be parsed, or has over 100,000
/// fields, counts byte for byte.
Digest fingerprint(const Request& request, const Body& body, std::span<const ParamName> ignored);

}  // namespace stile
