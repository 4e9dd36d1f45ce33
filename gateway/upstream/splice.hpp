#pragma once

#include "gateway/http/fault.hpp"
#include "gateway/io/stream.hpp"

namespace stile {

/// Pipes take descriptors and kernel memory, so each worker has a limited number.
bool has_pipe_to_spare();

/// Moves that many bytes from the app to the client through a pipe, without copying them.
Task<Fault> splice_body(Stream& app, Stream& client, std::uint64_t size, Waker& waker, const Timeouts& timeouts);

}  // namespace stile
