#pragma once

#include <coroutine>
#include <span>
#include <unordered_map>

#include "gateway/io/file.hpp"
#include "gateway/store/link.hpp"
#include "rules/script.hpp"

namespace stile {

struct StoreFailure : Failure {
  explicit StoreFailure(const std::string& problem) : Failure("Redis: " + problem) {}
};

/// One loop's way to Redis. A batch is whatever was asked while the last was under way or the loop was busy; an idle
/// loop never waits to fill one.
class StoreClient : private Wakeable {
 public:
  StoreClient(Store& store, Loop& loop);
  ~StoreClient() override;

  /// What `run` gives to await. Afterwards each op has its answer, which may be that it was lost.
  class [[nodiscard]] Job {
   public:
    [[nodiscard]] bool await_ready() const { return ops_.empty(); }
    bool await_suspend(std::coroutine_handle<> caller);
    static void await_resume() {}

   private:
    friend class StoreClient;
    Job(StoreClient& client, std::span<Op* const> ops, Duration timeout)
        : client_(&client), ops_(ops), timeout_(timeout) {}
    StoreClient* client_;
    std::span<Op* const> ops_;
    Duration timeout_;
    Time queued_at_;
    Time deadline_;
    std::coroutine_handle<> caller_;
    std::size_t parts_left_ = 0;
  };

  /// On one server the ops are atomic together. On a cluster each is by itself.
  Job run(std::span<Op* const> ops, Duration timeout) { return {*this, ops, timeout}; }
  /// Any other command, on the node that has this slot. Throws Failure.
  Task<std::vector<std::string>> command(std::vector<std::string_view> words, int slot, Duration timeout);

  /// After the thread was long at other work, which must not count as waiting for Redis.
  void excuse(Clock::duration delay);

  [[nodiscard]] Store& store() const { return store_; }
  [[nodiscard]] bool is_sharded() const { return store().is_sharded(); }
  /// Why the last call that failed did.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  struct Batch;

  /// Sends what is queued.
  void wake() override;
  void send_soon();
  void send_outgoing();
  void add(Job& job, std::span<Op* const> ops, Instant now);
  Batch& take_batch(int slot, Time deadline);
  void finish(Batch& batch);

  Store& store_;
  Loop& loop_;
  std::vector<Job*> queued_;
  std::vector<std::unique_ptr<Batch>> batches_;
  std::vector<Batch*> spare_;
  std::vector<Call*> outgoing_;
  std::array<Batch*, 2> open_{};  ///< By whether it runs when Redis is full.
  std::unordered_map<std::string_view, std::array<Batch*, 2>> open_by_record_;
  std::string problem_;
  Time waits_count_from_;
  Time last_finished_at_;
  std::size_t jobs_ = 0;
  std::size_t calls_in_flight_ = 0;
  bool is_send_due_ = false;
  StoreLink link_;  ///< Last, since it touches the batches as it ends.
};

}  // namespace stile
