#include "gateway/file_watch.hpp"

#include <fcntl.h>

#include "gateway/io/file.hpp"
#include "gateway/setup.hpp"

namespace stile {
namespace {

constexpr Duration kLookEvery = 250ms;
constexpr int kLooksToSettle = 2;

/// Half a file can be a valid one with fewer rules. The kernel grants no read lease while anyone has it open to write.
bool is_being_written(const std::filesystem::path& file) {
  const File opened(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  return opened && fcntl(opened.get(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

}  // namespace

FileWatch::FileWatch(Loop& loop, std::filesystem::path file, std::string content, std::function<void()> saved)
    : file_(std::move(file)),
      reported_(std::move(content)),
      saved_(std::move(saved)),
      timer_(loop, [this] { look(); }) {
  timer_.set(Clock::now() + kLookEvery);
}

void FileWatch::look() {
  timer_.set(Clock::now() + kLookEvery);
  std::string content;
  try {
    content = read_config_text(file_);
  } catch (const Failure&) {
    return;  // Between an editor's two renames.
  }
  unchanged_looks_ = content == seen_ ? unchanged_looks_ + 1 : 0;
  seen_ = std::move(content);
  if (seen_ == reported_ || unchanged_looks_ < kLooksToSettle || is_being_written(file_)) return;
  reported_ = seen_;
  saved_();
}

}  // namespace stile
