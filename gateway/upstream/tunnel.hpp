#pragma once

#include "gateway/io/stream.hpp"

namespace stile {

/// Carries bytes both ways, starting with those already read, until both sides have ended. Once one has, the other may
/// be silent for `half_closed_timeout`.
Task<> tunnel(Stream& client, Stream& app, Waker& waker, Duration half_closed_timeout);

}  // namespace stile
