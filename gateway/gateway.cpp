#include "gateway/gateway.hpp"

#include <csignal>

#include "gateway/io/machine.hpp"
#include "gateway/operations/operations.hpp"
#include "rules/config/changes.hpp"

namespace stile {

Gateway::Gateway(Setup setup, bool watches_file) : setup_(std::move(setup)), started_with_(setup_.config) {
  const Config& config = *started_with_;
  loop_.on_signals({SIGHUP, SIGINT, SIGTERM}, [this](int signal) { signal == SIGHUP ? reload_quietly() : drain(); });
  raise_descriptor_limit();
  setup_.open_certificates();
  setup_.access_log = AccessSink(config.access_log);
  for (const std::string& warning : setup_.warnings) log_warning(warning);
  bind_listeners();
  backend_.emplace(config, PrivateRedis::For::gateway);
  store_.emplace(backend_->store(), loop_);
  if (config.admin) admin_.emplace(loop_, static_cast<AdminHost&>(*this), *store_);
  workers_.resize(config.workers != 0 ? config.workers : usable_cores());
  for (auto& worker : workers_) worker = std::make_unique<Worker>(backend_->store(), setup_);
  if (watches_file) watch_.emplace(loop_, setup_.file, setup_.text, [this] { reload_quietly(); });
}

void Gateway::bind_listeners() {
  const std::vector<Listener>& listeners = started_with_->listeners;
  for (const Listener& listener : listeners) {
    const bool shares_port = std::ranges::count(listeners, listener.address.port,
                                                [](const Listener& each) { return each.address.port; }) > 1;
    for (File& socket : listen_on(listener.address, shares_port)) sockets_.emplace_back(&listener, std::move(socket));
  }
}

void Gateway::run() {
  loop_.complete(backend_->start(loop_));
  loop_.post([this] { on_started(); });
  loop_.run();
}

void Gateway::on_started() {
  is_started_ = true;
  if (std::exchange(is_draining_, false)) return drain();
  std::vector<std::string> addresses;
  for (const Listener& listener : started_with_->listeners) {
    addresses.push_back(concat(listener.cert.empty() ? "http://" : "https://", listener.address.to_string()));
  }
  Worker& first = *workers_.front();
  for (auto& [listener, socket] : sockets_) {
    first.loop().post([this, &first, listener = listener, descriptor = socket.release()] {
      first.listen(File(descriptor), *listener, workers_);
    });
  }
  advise_on_store();
  log_info(concat("stile ready on ", join(addresses, " and "), " (rules: ", Decimal(setup_.config->rules.size()),
                  ", workers: ", Decimal(workers_.size()), ")",
                  admin_ ? "; dashboard on http://" + started_with_->admin->listen.to_string() : ""));
}

void Gateway::advise_on_store() {
  const StoreHealth health = backend_->store().health();
  if (!health.is_up) return advice_due_.set(Clock::now() + 1s);
  const auto& rules = setup_.config->rules;
  if (health.lacks_persistence &&
      std::ranges::any_of(rules, [](const Rule& rule) { return rule.kind->keeps_claims_forever; })) {
    log_warning(
        "Redis runs without append-only persistence, so a restart of it loses 'forever' claims; set 'appendonly yes' "
        "there");
  }
  if (!is_draining_ && !std::exchange(has_sought_stranded_claims_, true)) warn_of_stranded_claims();
}

Detached Gateway::warn_of_stranded_claims() {
  const Desk desk{setup_.config, *store_};
  ++unfinished_;
  try {
    const std::vector<std::string> names = co_await find_stranded_claims(desk);
    for (const std::string& name : names) log_warning(stranded_claims_warning(name));
  } catch (const Failure&) {  // The store logs why.
  }
  on_part_finished();
}

Report Gateway::reload() {
  Setup next;
  try {
    next = Setup::load(setup_.file);
    next.open_certificates();
    next.access_log = AccessSink(next.config->access_log);
  } catch (const Failure& failure) {
    ++failed_reloads;
    log_error(concat("the reload failed, and the old rules stay:\n", failure.what()));
    throw;
  }
  for (std::string& warning : warn_of_changes(*started_with_, *setup_.config, *next.config))
    next.warnings.push_back(std::move(warning));
  for (const std::string& warning : next.warnings) log_warning(warning);
  setup_ = std::move(next);
  for (const auto& worker : workers_) worker->loop().post([&worker, setup = setup_] { worker->use(setup); });
  ++reloads;
  if (is_started_) advise_on_store();
  log_info(concat("reloaded ", setup_.file.string(), " (rules: ", Decimal(setup_.config->rules.size()), ")"));
  return describe_file(setup_);
}

void Gateway::reload_quietly() {
  try {
    reload();
  } catch (const Failure&) {  // It is in the log.
  }
}

Task<Stats> Gateway::gather_stats() {
  Stats all;
  for (const auto& worker : workers_) {
    co_await worker->loop().enter();
    all += worker->stats();
  }
  co_await loop_.enter();
  co_return all;
}

void Gateway::drain() {
  if (std::exchange(is_draining_, true) || !is_started_) return;
  log_info("finishing the requests in flight");
  watch_.reset();
  sockets_.clear();
  unfinished_ += workers_.size();
  // The first worker stops handing out connections before any other starts to count its own.
  workers_.front()->loop().post([this, deadline = Clock::now() + setup_.config->timeouts.drain] {
    workers_.front()->stop_listening();
    for (const auto& worker : workers_) {
      worker->loop().post([this, &worker, deadline] {
        worker->drain(deadline, [this] { loop_.post([this] { on_part_finished(); }); });
      });
    }
  });
}

void Gateway::on_part_finished() {
  if (--unfinished_ > 0 || !is_draining_) return;
  admin_ ? admin_->drain([this] { loop_.stop(); }) : loop_.stop();
}

}  // namespace stile
