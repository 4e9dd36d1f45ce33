#include "gateway/store/connection.hpp"

#include <hiredis/async.h>
#include <hiredis/hiredis.h>

#include <hiredis/adapters/libevent.h>

#include "gateway/io/stream_set.hpp"
#include "gateway/store/server_facts.hpp"
#include "rules/script.hpp"

namespace stile {
namespace {

constexpr Duration kSoon = 10ms;
constexpr Duration kRetryAfter = 100ms;
constexpr Duration kHeartbeat = 1s;
constexpr int kMostDetours = 8;
constexpr std::string_view kRefusalsOfAllWrites = "OOM,MISCONF,NOREPLICAS";

void flatten(const redisReply& reply, std::vector<std::string>& out) {
  if (reply.type != REDIS_REPLY_ARRAY) {
    out.emplace_back(reply.type == REDIS_REPLY_INTEGER ? std::string_view(Decimal(reply.integer)) : text_of(reply));
  }
  for (std::size_t at = 0; at < reply.elements; ++at) flatten(*reply.element[at], out);
}

}  // namespace

bool is_error(const redisReply& reply) { return reply.type == REDIS_REPLY_ERROR; }

std::string_view text_of(const redisReply& reply) {
  return reply.str == nullptr ? "" : std::string_view(reply.str, reply.len);
}

Connection::Connection(StoreContext& context, Endpoint endpoint, Role role)
    : context_(context), endpoint_(std::move(endpoint)), role_(role), addresses_(endpoint_) {}

Connection::~Connection() {
  is_up_ = false;
  lose(problem_ = "the connection was closed");
}

void Connection::connect(Time now) {
  addresses_.refresh(now);
  if (addresses_.awaits_first()) return;
  if (addresses_.known().empty()) return lose(addresses_.problem());
  // hiredis would resolve a name inline, and stall every other connection meanwhile.
  std::string host;
  addresses_.known()[failures_ % addresses_.known().size()].ip().append_to(host);
  redis_ = endpoint_.socket_path.empty() ? redisAsyncConnect(host.c_str(), endpoint_.port)
                                         : redisAsyncConnectUnix(endpoint_.socket_path.c_str());
  if (redis_ == nullptr || redis_->err != 0) return lose(redis_ == nullptr ? "out of memory" : redis_->errstr);
  if (context_.store.tls) {
    bridge_.emplace(context_.base, redis_->c.fd, context_.store.tls.connect(endpoint_.host));
    redis_->c.flags |= REDIS_CONNECTED;
  }
  if (!have_loop_watch()) return lose(error_text());
  redis_->data = this;
  redisLibeventAttach(redis_, context_.base);
  redisAsyncSetDisconnectCallback(redis_, [](const redisAsyncContext* redis, int /*status*/) {
    if (redis->data != nullptr) static_cast<Connection*>(redis->data)->lose(redis->errstr, true);
  });
  greet();
}

bool Connection::have_loop_watch() {
  const auto watch = [this](int socket) { return context_.streams.watch_for_guest(socket); };
  return watch(redis_->c.fd) && (!bridge_ || std::ranges::all_of(bridge_->sockets(), watch));
}

void Connection::greet() {
  const RedisSettings& settings = context_.store.settings;
  const auto require = [this](const redisReply& reply) {
    if (is_error(reply)) lose(std::string(text_of(reply)));
  };
  const std::string& username = role_ == Role::data ? settings.username : settings.sentinel_username;
  const std::string& password = role_ == Role::data ? settings.password : settings.sentinel_password;
  if (!username.empty()) ask({"AUTH", username, password}, require);
  if (username.empty() && !password.empty()) ask({"AUTH", password}, require);
  if (role_ == Role::sentinel) return ask_time();
  if (settings.database != 0) ask({"SELECT", Decimal(settings.database)}, require);
  ask({"INFO"}, [this, require](const redisReply& reply) {
    if (is_error(reply)) return lose(std::string(text_of(reply)));
    const ServerFacts facts = ServerFacts::read(text_of(reply), context_.store.settings);
    context_.may_evict |= facts.may_evict;
    context_.lacks_persistence |= !facts.persists;
    if (!facts.objection.empty()) return lose(facts.objection);
    for (const Script& script : scripts()) ask({"SCRIPT", "LOAD", script.source}, require);
    ask_time();
  });
}

void Connection::ask_time() {
  const Time asked_at = Clock::now();
  next_heartbeat_ = asked_at + kHeartbeat;
  ask({role_ == Role::data ? "TIME" : "PING"}, [this, asked_at](const redisReply& reply) {
    if (is_error(reply)) return lose(std::string(text_of(reply)));
    if (reply.elements == 2) {
      const Clock::duration theirs = std::chrono::seconds(parse_whole(text_of(*reply.element[0])).value_or(0)) +
                                     std::chrono::microseconds(parse_whole(text_of(*reply.element[1])).value_or(0));
      // The server read its clock between our question and its answer. A slow answer thus corrects little.
      const Clock::duration least = theirs - Clock::now().time_since_epoch();
      clock_offset_ = is_up_ ? std::clamp(clock_offset_, least, theirs - asked_at.time_since_epoch()) : least;
    }
    if (!std::exchange(is_up_, true)) context_.tick_by(Clock::now());
    problem_.clear();
    for (Call* call : std::exchange(waiting_, {})) send(*call);
  });
}

void Connection::ask(std::initializer_list<std::string_view> words, Handler handler) {
  // Greeting takes several trips, and a short `timeouts.redis` must not make it impossible.
  write(command_of(words),
        {nullptr, std::move(handler), Clock::now() + std::max<Duration>(context_.store.timeout, 1s)});
}

void Connection::write(std::string_view command, Sent sent) {
  if (redis_ == nullptr) return;
  sent_.push_back(std::move(sent));
  const auto on_reply = [](redisAsyncContext* redis, void* reply, void* /*data*/) {
    auto* self = static_cast<Connection*>(redis->data);
    if (self == nullptr) return;
    if (reply != nullptr) return self->on_reply(*static_cast<redisReply*>(reply));
    redis->data = nullptr;
    self->lose(redis->errstr, true);
  };
  if (redisAsyncFormattedCommand(redis_, on_reply, nullptr, command.data(), command.size()) != REDIS_OK)
    lose("out of memory");
}

void Connection::send(Call& call) {
  if (!is_up_) {
    if (!problem_.empty()) return context_.fail(call, Call::Status::not_run, problem_);
    if (redis_ == nullptr) context_.tick_by(Clock::now());
    return waiting_.push_back(&call);
  }
  if (call.clocks_at != npos) {
    const auto clocks =
        ScriptCall::clocks(Instant(std::chrono::floor<Duration>(call.deadline.time_since_epoch() + clock_offset_)));
    std::ranges::copy(clocks, &call.command[call.clocks_at]);
  }
  if (call.is_asking) ask({"ASKING"}, [](const redisReply& /*reply*/) {});
  if (redis_ == nullptr) return context_.fail(call, Call::Status::not_run, "the connection was closed");
  write(call.command, {&call, nullptr, call.deadline});
}

void Connection::flush() {
  if (is_up_ && !sent_.empty()) redisAsyncHandleWrite(redis_);
}

void Connection::on_reply(const redisReply& reply) {
  const Sent sent = std::move(sent_.front());
  sent_.pop_front();
  if (sent.call == nullptr) return sent.handler(reply);
  if (is_error(reply)) return on_error(*sent.call, text_of(reply));
  flatten(reply, sent.call->reply);
  sent.call->status = Call::Status::done;
  context_.finished.push_back(sent.call);
}

void Connection::on_error(Call& call, std::string_view error) {
  const std::string_view word = before(error, ' ');
  if (++call.detours <= kMostDetours) {
    if (word == "NOSCRIPT") {
      load_scripts();
      return send(call);
    }
    if ((word == "MOVED" || word == "ASK") && context_.redirect) return context_.redirect(call, error, *this);
  }
  note_refusal(error);
  // These come before the script's first write.
  const bool has_not_run = lists(
      "OOM,MISCONF,LOADING,BUSY,READONLY,NOSCRIPT,MOVED,ASK,TRYAGAIN,CLUSTERDOWN,MASTERDOWN,NOREPLICAS,NOAUTH,NOPERM",
      word);
  context_.fail(call, has_not_run ? Call::Status::not_run : Call::Status::in_doubt, context_.refusal);
  // A demoted primary keeps its connections.
  if (word == "READONLY") ++context_.store.demotions;
  if (word == "READONLY" || word == "NOAUTH") lose(context_.refusal);
}

void Connection::note_refusal(std::string_view error) {
  context_.refusal = before(error, '\n').substr(0, 300);
  context_.refused_at = Clock::now();
  refuses_writes_ = lists(kRefusalsOfAllWrites, before(error, ' '));
}

// Without this, a full Redis would count as back whenever requests pause, and the log would tell of each one.
void Connection::probe() {
  // The script is refused like any other call of it, or else returns at once for its past deadline.
  const auto clocks = ScriptCall::clocks(Instant(1ms));
  ask({"EVALSHA", scripts()[0].sha, "0", {clocks.data(), clocks.size()}}, [this](const redisReply& reply) {
    refuses_writes_ = is_error(reply) && lists(kRefusalsOfAllWrites, before(text_of(reply), ' '));
    if (refuses_writes_) note_refusal(text_of(reply));
    if (text_of(reply).starts_with("READONLY")) lose(std::string(text_of(reply)));
  });
}

void Connection::load_scripts() {
  // Every call in flight is about to say NOSCRIPT, and one load serves them all.
  if (std::ranges::any_of(sent_, &Sent::loads_script)) return;
  for (const Script& script : scripts()) {
    ask({"SCRIPT", "LOAD", script.source}, [](const redisReply& /*the next call tells*/) {});
    if (!sent_.empty()) sent_.back().loads_script = true;
  }
}

void Connection::tick(Time now) {
  const auto is_late = [&](const Sent& sent) { return sent.deadline - context_.lead <= now; };
  if (std::ranges::any_of(sent_, is_late)) {
    is_up_ = false;  // So that calls fail at once until it answers again.
    lose("it did not answer in time");
  }
  std::erase_if(waiting_, [&](Call* call) {
    if (call->deadline - context_.lead > now) return false;
    context_.fail(*call, Call::Status::not_run, "it did not answer in time");
    return true;
  });
  if (redis_ == nullptr && now >= next_try_) connect(now);
  for (const Sent& sent : sent_) context_.tick_by(sent.deadline - context_.lead);
  for (const Call* call : waiting_) context_.tick_by(std::min(now + kSoon, call->deadline - context_.lead));
  if (!is_up_) return;
  const unsigned demotions = context_.store.demotions;
  if (std::exchange(demotions_seen_, demotions) != demotions && role_ == Role::data) probe();
  if (now < next_heartbeat_) return;
  ask_time();
  if (refuses_writes_) probe();
}

void Connection::lose(std::string problem, bool is_freed) {
  if (bridge_ && !bridge_->problem().empty()) problem = bridge_->problem();
  if (problem.empty()) problem = "the connection was closed";
  if (redisAsyncContext* redis = std::exchange(redis_, nullptr)) {
    redis->data = nullptr;
    if (!is_freed) redisAsyncFree(redis);
  }
  bridge_.reset();
  context_.tick_by(Clock::now() + kSoon);
  for (const Sent& sent : std::exchange(sent_, {})) {
    if (sent.call != nullptr) context_.fail(*sent.call, Call::Status::in_doubt, problem);
  }
  // A connection that worked is tried again at once, and calls wait for that.
  if (std::exchange(is_up_, false)) return;
  addresses_.doubt();
  if (++failures_ % std::max<std::size_t>(addresses_.known().size(), 1) != 0 && problem_.empty()) return;
  for (Call* call : std::exchange(waiting_, {})) context_.fail(*call, Call::Status::not_run, problem);
  problem_ = std::move(problem);
  next_try_ = Clock::now() + kRetryAfter;
}

}  // namespace stile
