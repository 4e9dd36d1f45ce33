#include "gateway/store/topology.hpp"

namespace stile {
namespace {

class Single : public Topology {
 public:
  explicit Single(StoreContext& context)
      : server_(context, context.store.settings.nodes.at(0)),
        is_private_(context.store.settings.mode == RedisSettings::Mode::private_server) {}

  void send(Call& call) override { server_.send(call); }
  void flush() override { server_.flush(); }
  void tick(Time now) override { server_.tick(now); }
  [[nodiscard]] bool is_up() const override { return server_.is_up(); }
  [[nodiscard]] std::string problem() const override { return is_private_ ? server_.problem() : problem_of(server_); }

 private:
  Connection server_;
  bool is_private_;
};

}  // namespace

std::unique_ptr<Topology> make_single(StoreContext& context) { return std::make_unique<Single>(context); }

}  // namespace stile
