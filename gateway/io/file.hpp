#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace stile {

/// Owns a file descriptor.
class File {
 public:
  explicit File(int descriptor = -1) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(other.release()) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  explicit operator bool() const { return descriptor_ >= 0; }
  [[nodiscard]] int get() const { return descriptor_; }
  int release() { return std::exchange(descriptor_, -1); }

 private:
  int descriptor_;
};

struct Pipe {
  /// Empty on failure.
  static Pipe open(int flags) {
    std::array<int, 2> ends{};
    return pipe2(ends.data(), flags | O_CLOEXEC) == 0 ? Pipe{File(ends[0]), File(ends[1])} : Pipe{File(), File()};
  }
  explicit operator bool() const { return static_cast<bool>(exit); }

  File exit;
  File entry;
};

/// A job that cannot be done. Its message is for the user, and names the cause.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline std::string error_text(int number = errno) { return std::generic_category().message(number); }

}  // namespace stile
