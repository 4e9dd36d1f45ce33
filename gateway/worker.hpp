#pragma once

#include <thread>

#include "gateway/exchange.hpp"
#include "gateway/http/acceptor.hpp"
#include "gateway/http/client_list.hpp"

namespace stile {

/// A thread with its loop, its connections and its pools. Unless it says otherwise, a method is for that thread.
class Worker {
 public:
  /// Starts the thread. Both are for the gateway's thread.
  Worker(Store& store, const Setup& setup);
  ~Worker();

  [[nodiscard]] Loop& loop() { return loop_; }

  void use(Setup setup);
  /// Takes connections from this socket, and hands them to the workers in turn.
  void listen(File socket, const Listener& listener, std::span<const std::unique_ptr<Worker>> workers);
  void stop_listening() { acceptors_.clear(); }
  void drain(Time deadline, std::function<void()> done);
  Stats stats();

 private:
  Detached serve(File socket, Address peer, std::shared_ptr<const TlsContext> tls);

  struct Door {
    Endpoint address;
    std::shared_ptr<const TlsContext> tls;
    std::unique_ptr<Acceptor> acceptor;
  };
  void find_certificate(Door& door) const;

  Loop loop_;
  Workbench bench_;
  ClientList clients_;
  std::shared_ptr<Site> site_;
  std::vector<std::unique_ptr<Exchange>> spare_exchanges_;
  std::list<Door> acceptors_;
  std::size_t next_worker_ = 0;
  std::thread thread_;
};

}  // namespace stile
