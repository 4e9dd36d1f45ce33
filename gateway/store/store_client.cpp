#include "gateway/store/store_client.hpp"

namespace stile {
namespace {

// Lua unpacks at most 8,000 values, and Redis serves nobody else while a script runs.
constexpr std::size_t kMostOpsPerCall = 500;
constexpr std::size_t kMostJobs = 20'000;
constexpr std::size_t kLargestKeptCommand = 256 << 10;

}  // namespace

struct StoreClient::Batch : Call {
  void write_command() {
    const std::span<const std::string_view> arguments = script.arguments();
    begin_command(command, 4 + script.records().size() + arguments.size());
    append_word(command, "EVALSHA");
    append_word(command, scripts()[runs_when_full ? 1 : 0].sha);
    append_word(command, Decimal(script.records().size()));
    for (const std::string_view record : script.records()) append_word(command, record);
    const ScriptCall::Clocks none{};
    append_word(command, {none.data(), none.size()});
    // Settling late is better than never.
    clocks_at = runs_when_full ? npos : command.size() - none.size() - 2;
    for (const std::string_view argument : arguments) append_word(command, argument);
  }

  ScriptCall script;
  std::vector<Job*> jobs;
  std::coroutine_handle<> caller;  ///< Of a plain command.
  bool runs_when_full = false;
};

StoreClient::StoreClient(Store& store, Loop& loop)
    : store_(store), loop_(loop), link_(store, loop, [this](Call& call) { finish(static_cast<Batch&>(call)); }) {}

StoreClient::~StoreClient() = default;

bool StoreClient::Job::await_suspend(std::coroutine_handle<> caller) {
  StoreClient& client = *client_;
  if (client.jobs_ >= kMostJobs) {
    for (Op* op : ops_) op->answer = {};
    return false;
  }
  caller_ = caller;
  queued_at_ = Loop::now();
  ++client.jobs_;
  client.queued_.push_back(this);
  client.send_soon();
  return true;
}

void StoreClient::send_soon() {
  // On a cluster, one slow node must not hold up the calls for the others.
  const bool must_wait = calls_in_flight_ > 0 && !is_sharded();
  if (!must_wait && !queued_.empty() && !std::exchange(is_send_due_, true)) loop_.defer(*this);
}

void StoreClient::excuse(Clock::duration delay) {
  waits_count_from_ += delay;
  for (Job* job : queued_) job->queued_at_ += delay;
}

StoreClient::Batch& StoreClient::take_batch(int slot, Time deadline) {
  if (spare_.empty()) spare_.push_back(batches_.emplace_back(std::make_unique<Batch>()).get());
  Batch& batch = *spare_.back();
  spare_.pop_back();
  batch.slot = slot;
  batch.deadline = deadline;
  batch.detours = 0;
  batch.is_asking = false;
  batch.reply.clear();
  batch.script.clear();
  batch.jobs.clear();
  batch.caller = nullptr;
  outgoing_.push_back(&batch);
  return batch;
}

void StoreClient::add(Job& job, std::span<Op* const> ops, Instant now) {
  const bool runs_when_full = !needs_room(ops.front()->action);
  // Two keys of one slot could be on two nodes while it migrates, so on a cluster a call has one key.
  Batch*& batch = (is_sharded() ? open_by_record_[ops.front()->record] : open_)[runs_when_full ? 1 : 0];
  if (batch == nullptr || batch->script.ops().size() + ops.size() > kMostOpsPerCall) {
    batch = &take_batch(is_sharded() ? slot_of(ops.front()->record) : 0, job.deadline_);
    batch->runs_when_full = runs_when_full;
  }
  batch->deadline = std::min(batch->deadline, job.deadline_);
  batch->script.add(ops, now);
  batch->jobs.push_back(&job);
  ++job.parts_left_;
}

void StoreClient::wake() {
  is_send_due_ = false;
  const Instant now = wall_clock();
  const Time sent_at = Clock::now();
  for (Job* job : queued_) {
    // The time that a job waited for the last call counts against it.
    const Clock::duration waited = is_sharded() ? 0s : last_finished_at_ - std::max(job->queued_at_, waits_count_from_);
    job->deadline_ = sent_at + job->timeout_ - std::max<Clock::duration>(waited, 0s);
    const bool is_joint = job->ops_.front()->action <= Action::peek;
    const std::size_t part = is_sharded() ? 1 : is_joint ? job->ops_.size() : kMostOpsPerCall;
    for (std::size_t at = 0; at < job->ops_.size(); at += part)
      add(*job, job->ops_.subspan(at, std::min(part, job->ops_.size() - at)), now);
  }
  queued_.clear();
  open_ = {};
  if (!open_by_record_.empty()) open_by_record_ = {};
  if (outgoing_.empty()) return;
  for (Call* call : outgoing_) static_cast<Batch*>(call)->write_command();
  waits_count_from_ = sent_at;
  send_outgoing();
}

void StoreClient::send_outgoing() {
  calls_in_flight_ += outgoing_.size();
  link_.send(outgoing_);
  outgoing_.clear();
}

void StoreClient::finish(Batch& batch) {
  --calls_in_flight_;
  send_soon();
  last_finished_at_ = Loop::now();
  if (batch.status != Call::Status::done) problem_ = batch.problem;
  if (batch.caller) {
    batch.caller.resume();
  } else if (batch.status == Call::Status::done) {
    batch.script.read_reply(batch.reply);
  } else {
    batch.script.fail(batch.status == Call::Status::not_run ? Answer::Result::failed : Answer::Result::in_doubt);
  }
  for (Job* job : batch.jobs) {
    if (--job->parts_left_ > 0) continue;
    --jobs_;
    job->caller_.resume();
  }
  if (batch.command.capacity() > kLargestKeptCommand) std::string().swap(batch.command);
  batch.reply.clear();
  spare_.push_back(&batch);
}

Task<std::vector<std::string>> StoreClient::command(std::vector<std::string_view> words, int slot, Duration timeout) {
  struct Submit : std::suspend_always {
    void await_suspend(std::coroutine_handle<> caller) const {
      batch->caller = caller;
      client->send_outgoing();
    }
    StoreClient* client;
    Batch* batch;
  };
  Batch& batch = take_batch(slot, Clock::now() + timeout);
  batch.command = command_of(words);
  batch.clocks_at = npos;
  Submit submit{{}, this, &batch};
  co_await submit;
  if (batch.status != Call::Status::done) throw StoreFailure(batch.problem);
  co_return std::move(batch.reply);
}

}  // namespace stile
