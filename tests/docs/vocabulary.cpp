// Prints "MAPPING SETTING" for each setting that the loader looks for while it reads the texts given as arguments.

#include <cstdio>
#include <span>

#include "rules/config/load.hpp"

int main(int count, char** words) {
  for (const char* text : std::span(words, count).subspan(1)) {
    const stile::Loaded loaded = stile::load_config(text, {});
    for (const auto& [mapping, settings] : loaded.findings.vocabulary) {
      for (const std::string& setting : settings) std::printf("%s %s\n", mapping.c_str(), setting.c_str());
    }
  }
}
