#include "gateway/worker.hpp"

#include "gateway/upstream/tunnel.hpp"

namespace stile {
namespace {

constexpr std::size_t kMostSpareExchanges = 2048;

}  // namespace

Worker::Worker(Store& store, const Setup& setup) : bench_(store, loop_), clients_(loop_) {
  use(setup);
  thread_ = std::thread([this] { loop_.run(); });
}

Worker::~Worker() {
  loop_.post([this] { loop_.stop(); });
  thread_.join();
}

void Worker::use(Setup setup) {
  bench_.access_log.set_sink(setup.access_log);
  site_ = std::make_shared<Site>(std::move(setup), loop_, bench_.stats, site_.get());
  for (Door& door : acceptors_) find_certificate(door);
}

void Worker::find_certificate(Door& door) const {
  // A listener that the file no longer has stays as it is until a restart.
  const auto& listeners = site_->config.listeners;
  const auto found = std::ranges::find(listeners, door.address, &Listener::address);
  if (found == listeners.end()) return;
  const TlsContext& tls = site_->setup.listener_tls[found - listeners.begin()];
  door.tls = tls ? std::make_shared<TlsContext>(tls) : nullptr;
}

void Worker::listen(File socket, const Listener& listener, std::span<const std::unique_ptr<Worker>> workers) {
  Door& door = acceptors_.emplace_back();
  door.address = listener.address;
  find_certificate(door);
  door.acceptor =
      std::make_unique<Acceptor>(loop_, std::move(socket), [this, &door, workers](File accepted, const Address& peer) {
        Worker& worker = *workers[next_worker_++ % workers.size()];
        if (&worker == this) {
          serve(std::move(accepted), peer, door.tls);
        } else {
          worker.loop_.post([&worker, descriptor = accepted.release(), peer, tls = door.tls] {
            worker.serve(File(descriptor), peer, tls);
          });
        }
      });
}

Detached Worker::serve(File socket, Address peer, std::shared_ptr<const TlsContext> tls) {
  Client client(loop_, std::move(socket), peer);
  const ClientList::Entry entry(clients_, client);
  ++bench_.stats.connections_accepted;
  bool goes_on = client.is_open;
  if (goes_on && tls) goes_on = co_await client.shake_hands(*tls, site_->config.timeouts.header);

  for (Duration idle = std::min(site_->config.timeouts.header, site_->config.timeouts.idle); goes_on;
       idle = site_->config.timeouts.idle) {
    const HeadFinder::Result found = co_await client.await_head(idle, site_->config.timeouts);
    if (found == HeadFinder::Result::incomplete) break;
    client.set_idle(false);
    if (spare_exchanges_.empty()) spare_exchanges_.push_back(std::make_unique<Exchange>(bench_));
    std::unique_ptr<Exchange> exchange = std::move(spare_exchanges_.back());
    spare_exchanges_.pop_back();
    goes_on = co_await exchange->serve(site_, client, found);
    const std::unique_ptr<AppLink> app = exchange->take_tunnel();
    if (spare_exchanges_.size() < kMostSpareExchanges && !exchange->has_grown())
      spare_exchanges_.push_back(std::move(exchange));
    exchange.reset();
    client.set_idle(true);  // A tunnel has no end that a drain could wait for.
    if (app) co_await tunnel(client.stream, app->stream, client.waker, site_->config.timeouts.idle);
  }
}

void Worker::drain(Time deadline, std::function<void()> done) {
  clients_.drain(deadline, [this, done = std::move(done)] {
    bench_.access_log.flush();
    bench_.errands.wind_up(done);
  });
}

Stats Worker::stats() {
  bench_.stats.most_refused.age(Clock::now());
  Stats stats = bench_.stats;
  stats.connections_open = clients_.size();
  for (const auto& [origin, member] : site_->members) stats.upstream_problems[origin] = member->problem();
  return stats;
}

}  // namespace stile
