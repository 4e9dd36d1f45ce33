#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <iostream>

#include "gateway/cli/commands.hpp"
#include "gateway/operations/importer.hpp"

namespace stile {
namespace {

/// Draws on standard error if that is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(const File& file) {
    struct stat facts {};
    if (fstat(file.get(), &facts) == 0) total_ = facts.st_size;
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void advance(std::size_t bytes, long values) {
    constexpr std::size_t kWidth = 30;
    done_ += bytes;
    if (!is_terminal_ || !throttle_.allows(100ms)) return;
    const std::size_t percent = total_ == 0 ? 0 : std::min(done_, total_) * 100 / total_;
    const std::string bar = std::string(percent * kWidth / 100, '#').append(kWidth, '-').substr(0, kWidth);
    std::cerr << concat("\r", total_ == 0 ? "" : concat("[", bar, "] ", Decimal(percent), "%  "), Decimal(values),
                        " imported");
  }

  void erase() const {
    if (is_terminal_) std::cerr << "\r\033[K";
  }

 private:
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  Throttle throttle_;
  std::size_t total_ = 0;
  std::size_t done_ = 0;
};

Task<> import_file(const File& file, Loop& loop, Importer& importer, ProgressBar& bar) {
  std::string piece(256 << 10, '\0');
  Waker waker(loop);
  for (;;) {
    // While a pipe is silent, the loop must go on following Redis.
    constexpr int kLongestBlockMs = 20;
    for (pollfd input{file.get(), POLLIN, 0}; poll(&input, 1, kLongestBlockMs) == 0;)
      co_await waker.until(Clock::now() + 1ms);
    const long count = read(file.get(), piece.data(), piece.size());
    if (count == 0) break;
    if (count < 0) throw Failure("cannot read the file: " + error_text());
    co_await importer.feed(std::string_view(piece).substr(0, count));
    bar.advance(count, importer.imported);
  }
  co_await importer.finish();
}

}  // namespace

int import_command(const Invocation& invocation) {
  const std::string& name = invocation.input;
  const File file(name == "-" ? dup(STDIN_FILENO) : open(name.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw Failure(concat(name, ": cannot read the file: ", error_text()));
  Session session(invocation);
  ProgressBar bar(file);
  Importer importer(session.desk(), invocation.rule, invocation.columns, [&](long line, const std::string& problem) {
    bar.erase();
    std::cerr << concat(name, ":", Decimal(line), ": ", problem, "\n");
  });
  try {
    session.complete(import_file(file, session.loop(), importer, bar));
  } catch (const Failure& failure) {
    throw Failure(concat(name, ": ", failure.what(),
                         importer.imported > 0 ? concat(" (after ", Decimal(importer.imported),
                                                        " values; importing them again is harmless)")
                                               : ""));
  }
  bar.erase();
  print(concat("Values imported: ", Decimal(importer.imported), ".",
               importer.bad_lines > 0 ? concat(" Bad lines: ", Decimal(importer.bad_lines), ".") : "", "\n"));
  return importer.bad_lines > 0 ? 1 : 0;
}

}  // namespace stile
