#pragma once

#include <string>
#include <vector>

#include "rules/config/config.hpp"

namespace stile {

/// What a reload from `last` to `next` cannot do, or leaves behind, in a process that began with `first`.
std::vector<std::string> warn_of_changes(const Config& first, const Config& last, const Config& next);

std::string stranded_claims_warning(std::string_view rule);

}  // namespace stile
