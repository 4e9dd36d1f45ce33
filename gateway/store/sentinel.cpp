#include <hiredis/hiredis.h>

#include "gateway/store/topology.hpp"

namespace stile {
namespace {

// In a planned failover the old primary takes writes for seconds more, and loses them. So we ask often.
constexpr Duration kAskEvery = 100ms;

/// Follows the primary with the newest configuration epoch that any sentinel knows, so one that is cut off from the
/// others cannot lead back to an old primary.
class Sentinel : public Topology {
 public:
  explicit Sentinel(StoreContext& context) : context_(context) {
    for (const Endpoint& node : context.store.settings.nodes) sentinels_.emplace_back(context, node);
  }

  void send(Call& call) override {
    if (primary_) return primary_->send(call);
    context_.fail(call, Call::Status::not_run, problem());
  }

  void flush() override {
    if (primary_) primary_->flush();
  }

  void tick(Time now) override {
    for (Witness& sentinel : sentinels_) {
      sentinel.connection.tick(now);
      if (!sentinel.connection.is_up()) sentinel.primary.reset();
      if (sentinel.connection.is_up() && !sentinel.connection.is_busy() && now >= sentinel.next_question)
        ask(sentinel, now);
    }
    follow_newest();
    if (primary_) primary_->tick(now);
  }

  [[nodiscard]] std::string named_primary() const override { return primary_ ? primary_->endpoint().to_string() : ""; }
  [[nodiscard]] bool is_up() const override { return primary_ && primary_->is_up(); }

  [[nodiscard]] std::string problem() const override {
    if (primary_) return problem_of(*primary_);
    std::vector<std::string> problems;
    for (const Witness& sentinel : sentinels_) {
      problems.push_back(sentinel.connection.is_up() ? sentinel.problem : problem_of(sentinel.connection));
      if (problems.back().empty()) return {};
    }
    return concat("no sentinel names a primary for '", context_.store.settings.master, "': ", join(problems, "; "));
  }

 private:
  struct Witness {
    Witness(StoreContext& context, const Endpoint& node) : connection(context, node, Connection::Role::sentinel) {}
    Connection connection;
    std::optional<Endpoint> primary;
    long epoch = 0;
    long pending_epoch = 0;
    std::string problem;
    Time next_question;
  };

  void ask(Witness& sentinel, Time now) {
    sentinel.next_question = now + kAskEvery;
    // During a failover only the second of these names the promoted replica.
    sentinel.connection.ask({"SENTINEL", "MASTER", context_.store.settings.master},
                            [&sentinel](const redisReply& reply) {
                              sentinel.problem = text_of(reply);
                              for (std::size_t at = 0; at + 1 < reply.elements; at += 2) {
                                if (text_of(*reply.element[at]) == "config-epoch")
                                  sentinel.pending_epoch = parse_whole(text_of(*reply.element[at + 1])).value_or(0);
                              }
                            });
    sentinel.connection.ask({"SENTINEL", "GET-MASTER-ADDR-BY-NAME", context_.store.settings.master},
                            [this, &sentinel](const redisReply& reply) {
                              if (is_error(reply)) sentinel.problem = text_of(reply);
                              if (reply.elements != 2) return sentinel.primary.reset();
                              const auto port = static_cast<int>(parse_whole(text_of(*reply.element[1])).value_or(0));
                              sentinel.primary = Endpoint{std::string(text_of(*reply.element[0])), port, {}};
                              sentinel.epoch = sentinel.pending_epoch;
                              if (!primary_ || primary_->endpoint() != *sentinel.primary)
                                context_.tick_by(Clock::now());
                            });
  }

  void follow_newest() {
    const Witness* newest = nullptr;
    for (const Witness& sentinel : sentinels_) {
      if (sentinel.primary && (newest == nullptr || sentinel.epoch > newest->epoch)) newest = &sentinel;
    }
    // An older epoch is believed only once the primary we know is gone: the sentinels may have been set up afresh.
    if (newest == nullptr || (newest->epoch <= epoch_ && primary_ && primary_->problem().empty())) return;
    epoch_ = newest->epoch;
    if (primary_ && primary_->endpoint() == *newest->primary) return;
    primary_ = std::make_unique<Connection>(context_, *newest->primary);
  }

  StoreContext& context_;
  std::deque<Witness> sentinels_;
  std::unique_ptr<Connection> primary_;
  long epoch_ = 0;
};

}  // namespace

std::unique_ptr<Topology> make_sentinel(StoreContext& context) { return std::make_unique<Sentinel>(context); }

}  // namespace stile
