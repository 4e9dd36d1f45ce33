#include <hiredis/hiredis.h>

#include <map>
#include <set>

#include "gateway/store/topology.hpp"

namespace stile {
namespace {

constexpr Duration kMapEvery = 2s;
constexpr Duration kMapEveryInTrouble = 200ms;

class Cluster : public Topology {
 public:
  explicit Cluster(StoreContext& context) : context_(context), owners_(kClusterSlots) {
    for (const Endpoint& seed : context.store.settings.nodes) node_at(seed);
    context.redirect = [this](Call& call, std::string_view error, const Connection& from) {
      redirect(call, error, from);
    };
  }

  void send(Call& call) override {
    if (Connection* owner = owners_[call.slot]) return owner->send(call);
    const std::string why = problem();
    context_.fail(call, Call::Status::not_run, why.empty() ? "no node of the cluster has answered yet" : why);
  }

  void flush() override {
    for (auto& [name, node] : nodes_) node.flush();
  }

  void tick(Time now) override {
    drop_departed();
    for (auto& [name, node] : nodes_) node.tick(now);
    const bool is_in_trouble = is_map_stale_ || !is_up() || context_.refused_at > mapped_at_;
    if (now >= mapped_at_ + (is_in_trouble ? kMapEveryInTrouble : kMapEvery)) ask_for_map(now);
  }

  [[nodiscard]] bool is_up() const override {
    return is_covered_ && std::ranges::all_of(primaries_, [](const auto& primary) { return primary.first->is_up(); });
  }

  [[nodiscard]] std::string problem() const override {
    if (!map_problem_.empty()) return map_problem_;
    for (const auto& [primary, slot] : primaries_) {
      if (!primary->problem().empty()) return problem_of(*primary);
    }
    const bool have_all_failed =
        std::ranges::none_of(nodes_, [](const auto& node) { return node.second.problem().empty(); });
    return have_all_failed ? problem_of(nodes_.begin()->second) : "";
  }

  [[nodiscard]] std::vector<int> shards() const override {
    std::vector<int> slots;
    for (const auto& [primary, slot] : primaries_) slots.push_back(slot);
    return slots;
  }

 private:
  Connection& node_at(const Endpoint& endpoint) {
    return nodes_.try_emplace(endpoint.to_string(), context_, endpoint).first->second;
  }

  /// A node that does not know its own address names none.
  Connection& node_at(std::string_view host, long port, const Connection& teller) {
    return node_at(
        {host.empty() || host == "?" ? teller.endpoint().host : std::string(host), static_cast<int>(port), {}});
  }

  /// "MOVED 3999 10.0.0.7:6379", or "ASK" while the slot migrates.
  void redirect(Call& call, std::string_view error, const Connection& from) {
    call.is_asking = take_until(error, ' ') == "ASK";
    take_until(error, ' ');
    const std::size_t colon = error.rfind(':');
    Connection& node = node_at(error.substr(0, colon), parse_whole(error.substr(colon + 1)).value_or(0), from);
    named_.insert(&node);
    if (!call.is_asking) owners_[call.slot] = &node;
    is_map_stale_ |= !call.is_asking;
    node.send(call);
  }

  void ask_for_map(Time now) {
    std::vector<Connection*> reachable;
    for (auto& [name, node] : nodes_) {
      if (node.is_up()) reachable.push_back(&node);
    }
    if (reachable.empty()) return;
    mapped_at_ = now;
    Connection& teller = *reachable[++questions_ % reachable.size()];
    teller.ask({"CLUSTER", "INFO"}, [this, &teller](const redisReply& info) {
      // A node that is cut off from the others still names the primaries of before, and would lead back to them.
      if (is_covered_ && contains(text_of(info), "cluster_state:fail")) {
        is_map_stale_ = true;
        return;
      }
      teller.ask({"CLUSTER", "SLOTS"}, [this, &teller](const redisReply& reply) { read_map(reply, teller); });
    });
  }

  void read_map(const redisReply& reply, const Connection& teller) {
    if (reply.elements == 0) {  // An error, or a node that has not joined yet. Another may know better.
      if (primaries_.empty()) map_problem_ = is_error(reply) ? text_of(reply) : "the cluster has no slots";
      return;
    }
    std::ranges::fill(owners_, nullptr);
    primaries_.clear();
    named_.clear();
    for (const redisReply* range : std::span(reply.element, reply.elements)) {
      // The first and last slot, the primary, then its replicas, which can tell of a failover.
      for (std::size_t at = 2; at < range->elements; ++at) {
        const redisReply& address = *range->element[at];
        Connection& node = node_at(text_of(*address.element[0]), address.element[1]->integer, teller);
        named_.insert(&node);
        if (at > 2) continue;
        const auto first = static_cast<std::size_t>(range->element[0]->integer);
        for (auto slot = first; slot <= static_cast<std::size_t>(range->element[1]->integer) && slot < kClusterSlots;
             ++slot)
          owners_[slot] = &node;
        primaries_.try_emplace(&node, first);
      }
    }
    is_covered_ = std::ranges::count(owners_, nullptr) == 0;
    map_problem_ = is_covered_ ? "" : "some slots of the cluster have no node";
    is_map_stale_ = false;
  }

  void drop_departed() {
    if (nodes_.size() <= named_.size()) return;
    std::erase_if(nodes_, [&](const auto& entry) {
      const Connection& node = entry.second;
      return !named_.contains(&node) && !node.is_busy() &&
             std::ranges::count(context_.store.settings.nodes, node.endpoint()) == 0;
    });
  }

  StoreContext& context_;
  std::map<std::string, Connection> nodes_;
  std::set<const Connection*> named_;  ///< By the map or a redirection since.
  std::vector<Connection*> owners_;
  std::map<const Connection*, int> primaries_;  ///< Each with one of its slots.
  std::string map_problem_;
  Time mapped_at_;
  std::size_t questions_ = 0;
  bool is_covered_ = false;
  bool is_map_stale_ = false;
};

}  // namespace

std::unique_ptr<Topology> make_cluster(StoreContext& context) { return std::make_unique<Cluster>(context); }

}  // namespace stile
