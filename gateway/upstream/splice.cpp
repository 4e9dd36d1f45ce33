#include "gateway/upstream/splice.hpp"

#include <fcntl.h>

#include <array>
#include <vector>

namespace stile {
namespace {

constexpr int kPipeSize = 256 << 10;
constexpr std::size_t kMostPipes = 256;
constexpr std::size_t kMostSpare = 32;

thread_local std::vector<Pipe> spare_pipes;
thread_local std::size_t pipes_in_use = 0;

}  // namespace

bool has_pipe_to_spare() {
  if (spare_pipes.empty() && pipes_in_use < kMostPipes) {
    Pipe pipe = Pipe::open(O_NONBLOCK);
    // Past its allowance, a user gets pipes so small that copying is faster.
    if (pipe && fcntl(pipe.exit.get(), F_SETPIPE_SZ, kPipeSize) >= 0) spare_pipes.push_back(std::move(pipe));
  }
  return !spare_pipes.empty();
}

Task<Fault> splice_body(Stream& app, Stream& client, std::uint64_t size, Waker& waker, const Timeouts& timeouts) {
  Pipe pipe = std::move(spare_pipes.back());
  spare_pipes.pop_back();
  ++pipes_in_use;
  std::size_t received = 0;
  std::size_t sent = 0;
  Fault fault = Fault::none;
  while (sent < size && fault == Fault::none) {
    const bool is_sending = sent < received;
    const Io io = is_sending ? client.splice_from(pipe.exit.get(), received - sent, sent)
                             : app.splice_to(pipe.entry.get(), size - received, received);
    if (io == Io::done) continue;
    if (io == Io::blocked) {
      const Duration silence = is_sending ? timeouts.body : timeouts.upstream;
      const bool is_woken = co_await waker.within(silence);
      if (is_woken || (is_sending && client.is_draining() && !waker.is_cancelled())) continue;
    }
    fault = is_sending ? Fault::client_left : Fault::app_broke;
  }
  --pipes_in_use;
  if (sent == received && spare_pipes.size() < kMostSpare) spare_pipes.push_back(std::move(pipe));
  co_return fault;
}

}  // namespace stile
