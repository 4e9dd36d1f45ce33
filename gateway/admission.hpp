#pragma once

#include "gateway/http/client.hpp"
#include "gateway/site.hpp"
#include "gateway/workbench.hpp"
#include "rules/verdict.hpp"

namespace stile {

/// Runs a request's trial against Redis: admits it, waits, renews what it holds, and settles. Keeps its memory between
/// requests.
class Admission {
 public:
  explicit Admission(Workbench& bench) : bench_(bench), renewal_(bench.loop, [this] { renew(); }) {}

  void reset(Site& site);
  /// Never a verdict to wait. After any but `admit`, nothing that should be given back is still taken.
  Task<Verdict> admit(std::span<Check* const> checks, Client& client);
  /// Runs ops that the trial gave. If Redis fails, the request goes on.
  Task<> settle(std::span<Op* const> ops);

  Trial trial;
  /// When its guards have been held for `timeouts.guard`.
  Time not_after = Time::max();
  Clock::duration time_in_redis{};

 private:
  Task<> ask(std::span<Op* const> ops);
  /// Sleeps until it is worth asking again. False if it must not wait, or its client has left.
  Task<bool> wait(const Verdict& verdict, Client& client, Duration waited);
  /// Settles without waiting.
  void hand_over(std::span<Op* const> ops);
  void start_renewing();
  void renew();

  Workbench& bench_;
  Site* site_ = nullptr;
  std::span<Check* const> checks_;
  Timer renewal_;
  Duration renew_every_{};
  Time release_at_;
  bool is_asking_ = false;
};

}  // namespace stile
