#include "gateway/http/spool.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstdlib>

#include "gateway/observe/log.hpp"
#include "rules/text/concat.hpp"

namespace stile {
namespace {

constexpr std::size_t kMostInMemory = 64 << 10;
constexpr std::size_t kPiece = 128 << 10;

const char* temporary_folder() {
  const char* folder = secure_getenv("TMPDIR");
  return folder != nullptr ? folder : "/tmp";
}

File unnamed_file() {
  std::string name = concat(temporary_folder(), "/stile-body-XXXXXX");
  File file(mkostemp(name.data(), O_CLOEXEC));
  if (file) unlink(name.c_str());
  return file;
}

}  // namespace

void Spool::append(std::string_view piece) {
  size_ += piece.size();
  // Pieces gather in memory first, so a body in tiny chunks costs no system call for each.
  memory_.append(piece);
  if (memory_.size() > kMostInMemory) move_to_file();
}

// What cannot be written stays in memory, so the body can still be forwarded.
void Spool::move_to_file() {
  if (!file_ && !has_failed_) file_ = unnamed_file();
  while (!memory_.empty() && !has_failed_) {
    const long written = file_ ? write(file_.get(), memory_.view().data(), memory_.size()) : -1;
    if (written < 0) return fail();
    memory_.consume(written);
  }
}

void Spool::fail() {
  has_failed_ = true;
  static Throttle throttle;
  if (throttle.allows()) log_error(concat("cannot keep a request's body in ", temporary_folder(), ": ", error_text()));
}

std::string_view Spool::map() {
  if (!file_) return memory_.view();
  move_to_file();
  void* mapping = has_failed_ ? MAP_FAILED : mmap(nullptr, size_, PROT_READ, MAP_SHARED | MAP_POPULATE, file_.get(), 0);
  if (mapping == MAP_FAILED) {
    fail();
    return {};
  }
  return {static_cast<const char*>(mapping_ = mapping), size_};
}

void Spool::unmap() {
  if (mapping_ != nullptr) munmap(std::exchange(mapping_, nullptr), size_);
}

bool Spool::read(Buffer& out) {
  const std::size_t in_file = size_ - memory_.size();
  if (read_ >= in_file) {
    out.append(memory_.view());
    read_ = size_;
    return true;
  }
  const long count =
      pread(file_.get(), out.prepare(kPiece).data(), std::min(kPiece, in_file - read_), static_cast<off_t>(read_));
  if (count <= 0) {
    fail();
    return false;
  }
  out.commit(count);
  read_ += count;
  return true;
}

void Spool::clear() {
  unmap();
  memory_.clear();
  if (file_) file_ = File();
  size_ = read_ = 0;
  has_failed_ = false;
}

}  // namespace stile
