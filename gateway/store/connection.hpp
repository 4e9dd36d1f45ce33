#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "gateway/io/socket_address.hpp"
#include "gateway/store/call.hpp"
#include "gateway/store/store.hpp"
#include "gateway/store/tls_bridge.hpp"

struct redisAsyncContext;
struct redisReply;

namespace stile {

class Connection;
class StreamSet;

/// What the connections of one link share.
struct StoreContext {
  StoreContext(Store& its_store, StreamSet& its_streams, event_base* its_base)
      : store(its_store), streams(its_streams), base(its_base) {}

  Store& store;
  StreamSet& streams;
  event_base* base;
  /// Deadlines are enforced this much early, which keeps every answer within its own.
  Duration lead = std::min<Duration>(10ms, store.timeout / 10);
  /// Brings the next tick forward.
  std::function<void(Time)> tick_by;
  std::vector<Call*> finished;
  /// A MOVED or an ASK.
  std::function<void(Call&, std::string_view error, const Connection& from)> redirect;
  /// What Redis last refused a call with, such as being full, and when.
  std::string refusal;
  Time refused_at;
  bool may_evict = false;
  bool lacks_persistence = false;

  void fail(Call& call, Call::Status status, std::string_view problem) {
    call.status = status;
    call.problem = problem;
    finished.push_back(&call);
  }
};

/// A connection to one server that keeps itself up.
class Connection {
 public:
  enum class Role { data, sentinel };
  using Handler = std::function<void(const redisReply&)>;

  Connection(StoreContext& context, Endpoint endpoint, Role role = Role::data);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// While a first try to connect is under way the call waits for it. After a failed one it fails at once.
  void send(Call& call);
  /// A command of the link's own, on a connection that is up. If that breaks, the handler is never called.
  void ask(std::initializer_list<std::string_view> words, Handler handler);
  /// Writes now, which saves a turn of the loop.
  void flush();
  /// Enforces deadlines, reconnects, and checks that an idle server is still there.
  void tick(Time now);

  [[nodiscard]] bool is_up() const { return is_up_; }
  [[nodiscard]] bool is_busy() const { return !sent_.empty() || (!is_up_ && problem_.empty()); }
  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }
  /// Why the last try to connect failed; empty if it did not.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  struct Sent {
    Call* call;
    Handler handler;
    Time deadline;
    bool loads_script = false;
  };

  void connect(Time now);
  bool have_loop_watch();
  void greet();
  void ask_time();
  void write(std::string_view command, Sent sent);
  void on_reply(const redisReply& reply);
  void on_error(Call& call, std::string_view error);
  void note_refusal(std::string_view error);
  void probe();
  void load_scripts();
  void lose(std::string problem, bool is_freed = false);

  StoreContext& context_;
  Endpoint endpoint_;
  Role role_;
  Addresses addresses_;
  redisAsyncContext* redis_ = nullptr;
  std::optional<TlsBridge> bridge_;
  std::deque<Sent> sent_;
  std::vector<Call*> waiting_;
  std::string problem_;
  Clock::duration clock_offset_{};  ///< The server's clock less ours.
  Time next_try_;
  Time next_heartbeat_;
  std::size_t failures_ = 0;
  unsigned demotions_seen_ = 0;
  bool is_up_ = false;
  bool refuses_writes_ = false;
};

bool is_error(const redisReply& reply);
std::string_view text_of(const redisReply& reply);

}  // namespace stile
