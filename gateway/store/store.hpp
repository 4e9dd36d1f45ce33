#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "gateway/io/file.hpp"
#include "gateway/io/loop.hpp"
#include "gateway/store/connection.hpp"

namespace stile {

class Store;
class Topology;

/// The way between one loop and the store's thread, with one wake-up for each batch in each direction. Its lock is
/// shared with no other worker.
class Channel {
 public:
  Channel(Store& owner, Loop& its_loop);

  /// Both are for the loop's thread.
  void submit(std::vector<Call*>& calls);
  void take_finished(std::vector<Call*>& calls);

  Store& store;
  Loop& loop;
  /// Woken in the loop's thread when calls have finished.
  Wakeable* listener = nullptr;

 private:
  friend class Store;
  File bell_;
  std::mutex mutex_;
  std::vector<Call*> submitted_;
  std::vector<Call*> finished_;
  std::vector<Call*> finishing_;  ///< The store's thread gathers them here.
};

struct StoreHealth {
  bool is_up = false;
  std::string problem;  ///< Empty while it is up or a first try is under way.
  bool may_evict = false;
  bool lacks_persistence = false;
  std::vector<int> shards;  ///< One slot of each primary.
  bool operator==(const StoreHealth&) const = default;
};

/// Redis, through hiredis on libevent in a thread of its own.
class Store {
 public:
  /// For the private server, `settings.nodes` holds its socket. Throws Failure.
  Store(RedisSettings settings, Duration timeout);
  ~Store();

  /// Before `start`.
  Channel& open_channel(Loop& loop) { return channels_.emplace_back(*this, loop); }
  void start();
  /// From now on the log tells when Redis goes and comes back. Before, it is still expected to be starting.
  void report_outages() { reports_outages_ = true; }
  /// Calls that are under way are dropped.
  void stop();

  [[nodiscard]] bool is_sharded() const { return context_.settings.mode == RedisSettings::Mode::cluster; }
  [[nodiscard]] StoreHealth health() const;
  /// Blocks until Redis is up or a try has failed; with `until_up`, only until the first.
  StoreHealth await_health(Duration longest, bool until_up) const;

 private:
  void run();
  void take_calls(Channel& channel);
  void tick();
  void hand_back();
  void publish_health(Time now);

  StoreContext context_;
  std::deque<Channel> channels_;
  std::thread thread_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> reports_outages_ = false;

  std::unique_ptr<Topology> topology_;
  Time next_tick_;
  std::vector<Call*> taken_;
  bool is_logged_down_ = false;

  mutable std::mutex health_mutex_;
  mutable std::condition_variable health_changed_;
  StoreHealth health_;
};

}  // namespace stile
