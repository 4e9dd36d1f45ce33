#include "gateway/setup.hpp"

#include <fcntl.h>

#include <cstdlib>

#include "gateway/io/file.hpp"
#include "rules/config/load.hpp"

namespace stile {
namespace {

constexpr std::size_t kLargestFile = 16 << 20;

std::vector<std::string> lines_of(const std::filesystem::path& file, const std::vector<Problem>& problems) {
  std::vector<std::string> lines;
  lines.reserve(problems.size());
  for (const auto& [line, message] : problems)
    lines.push_back(concat(file.string(), ":", Decimal(line), ": ", message));
  return lines;
}

bool needs_client_tls(const Config& config) {
  return std::ranges::any_of(config.routes,
                             [](const Route& route) { return std::ranges::any_of(route.members, &Url::is_tls); }) ||
         std::ranges::any_of(config.rules, [](const Rule& rule) {
           return rule.kind->calls_out != nullptr && rule.kind->calls_out->is_tls();
         });
}

}  // namespace

std::string read_config_text(const std::filesystem::path& file) {
  const File opened(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 16384> piece{};
  for (long count = 1; count > 0 && text.size() <= kLargestFile; text.append(piece.data(), count)) {
    count = opened ? read(opened.get(), piece.data(), piece.size()) : -1;
    if (count < 0) throw Failure(concat(file.string(), ": cannot read the file: ", error_text()));
  }
  if (text.size() > kLargestFile) throw Failure(file.string() + ": the file is over 16 MiB");
  return text;
}

Setup Setup::load(const std::filesystem::path& file) {
  Setup setup;
  setup.file = file;
  setup.text = read_config_text(file);
  const auto environment = [](const std::string& name) {
    const char* value = secure_getenv(name.c_str());
    return value == nullptr ? std::nullopt : std::optional<std::string>(value);
  };
  const Loaded loaded = load_config(setup.text, {std::filesystem::absolute(file).parent_path(), environment});
  if (!loaded.config) throw Failure(join(lines_of(file, loaded.findings.errors), "\n"));
  setup.config = loaded.config;
  setup.warnings = lines_of(file, loaded.findings.warnings);
  return setup;
}

void Setup::open_certificates() {
  std::vector<Problem> problems;
  for (const Listener& listener : config->listeners) {
    try {
      listener_tls.push_back(listener.cert.empty() ? TlsContext()
                                                   : TlsContext::for_server(listener.cert, listener.key));
    } catch (const Failure& failure) {
      problems.push_back({listener.line, failure.what()});
    }
  }
  if (!problems.empty()) throw Failure(join(lines_of(file, problems), "\n"));
  if (const auto& tls = config->redis.tls) TlsContext::for_client(tls->ca, tls->cert, tls->key);
  // Reading the system's authorities takes longer than all the rest of a start.
  if (needs_client_tls(*config)) client_tls = TlsContext::for_client();
}

}  // namespace stile
