#pragma once

#include "gateway/io/loop.hpp"
#include "gateway/store/topology.hpp"

namespace stile {

/// One loop's connections to Redis. hiredis runs on libevent, which gets a turn in the loop's own thread whenever one
/// of its sockets has news. A thread of its own would add two hand-overs to every call.
class StoreLink : private Wakeable {
 public:
  /// `finish` gets each call when it has its answer or has failed, and never from within `send`. Throws Failure.
  StoreLink(Store& store, Loop& loop, std::function<void(Call&)> finish);
  /// Calls that are under way are dropped.
  ~StoreLink() override;

  void send(std::span<Call* const> calls);

 private:
  void wake() override;
  void run_libevent();
  void pass_on_calls();
  void tick();
  void tick_by(Time time);
  void report_health(Time now);

  Store& store_;
  const std::size_t number_;
  std::function<void(Call&)> finish_;
  std::unique_ptr<event_base, void (*)(event_base*)> base_;
  StoreContext context_;
  std::unique_ptr<Topology> topology_;
  std::vector<Call*> unsent_;
  std::vector<Call*> finishing_;
  Timer ticker_;
  Time next_tick_ = Time::max();
  StoreHealth health_;
  bool was_up_ = false;
};

}  // namespace stile
