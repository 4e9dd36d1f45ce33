#pragma once

#include <filesystem>
#include <memory>

#include "rules/config/config.hpp"
#include "rules/config/document.hpp"

namespace stile {

/// What the loader needs to know of the world outside the file.
struct Surroundings {
  std::filesystem::path folder = "/";  ///< Relative paths start here.
  Environment environment = [](const std::string&) { return std::nullopt; };
};

struct Loaded {
  std::shared_ptr<const Config> config;  ///< Null if there are errors.
  Findings findings;                     ///< In the order of their lines.
};

/// The one way from a file's text to a Config: for start, check, reload and every command.
Loaded load_config(const std::string& text, const Surroundings& surroundings);

}  // namespace stile
