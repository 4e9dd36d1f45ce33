#include "gateway/http/splice.hpp"

#include <fcntl.h>

#include <vector>

namespace stile {
namespace {

constexpr std::uint64_t kShortestSpliced = 48 << 10;
constexpr int kPipeSize = 256 << 10;
constexpr std::size_t kMostPipes = 256;
constexpr std::size_t kMostSpare = 32;

thread_local std::vector<Pipe> spare_pipes;
thread_local std::size_t pipes_in_use = 0;

}  // namespace

bool Splice::suits(const Stream& from, const Stream& to, std::uint64_t size) {
  if (size < kShortestSpliced || from.is_tls() || to.is_tls() || !from.in.empty() || !to.out.empty()) return false;
  if (spare_pipes.empty() && pipes_in_use < kMostPipes) {
    Pipe pipe = Pipe::open(O_NONBLOCK);
    // Past its allowance, a user gets pipes so small that copying is faster.
    if (pipe && fcntl(pipe.exit.get(), F_SETPIPE_SZ, kPipeSize) >= 0) spare_pipes.push_back(std::move(pipe));
  }
  return !spare_pipes.empty();
}

Splice::Splice(Stream& from, Stream& to) : from_(from), to_(to), pipe_(std::move(spare_pipes.back())) {
  spare_pipes.pop_back();
  ++pipes_in_use;
}

Splice::~Splice() {
  --pipes_in_use;
  if (!is_sending() && spare_pipes.size() < kMostSpare) spare_pipes.push_back(std::move(pipe_));
}

Io Splice::move(MessageReader& reader) {
  Io io = Io::done;
  while (io == Io::done && (is_sending() || !reader.is_done())) {
    const std::size_t before = received_;
    io = is_sending() ? to_.splice_from(pipe_.exit.get(), received_ - sent_, sent_)
                      : from_.splice_to(pipe_.entry.get(), reader.remaining(), received_);
    reader.skip(received_ - before);
  }
  return io;
}

}  // namespace stile
