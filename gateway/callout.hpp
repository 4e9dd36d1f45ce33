#pragma once

#include "gateway/site.hpp"

namespace stile {

/// Sends a message to its provider, once, and tells what became of it.
Task<Outcome> send_callout(const Callout& callout, Site& site, Waker& waker);

}  // namespace stile
