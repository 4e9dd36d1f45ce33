#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "gateway/io/loop.hpp"

namespace stile {

/// Tells when a file has been saved with new content. It compares content and not inodes, so it follows editors that
/// rename and the symlinks of a Kubernetes ConfigMap alike.
class FileWatch {
 public:
  FileWatch(Loop& loop, std::filesystem::path file, std::string content, std::function<void()> saved);

 private:
  void look();

  std::filesystem::path file_;
  std::string reported_;
  std::string seen_;
  int unchanged_looks_ = 0;
  std::function<void()> saved_;
  Timer timer_;
};

}  // namespace stile
