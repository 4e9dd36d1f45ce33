#pragma once

#include <functional>
#include <list>

#include "gateway/http/client.hpp"

namespace stile {

/// A loop's open connections, so that they can be drained.
class ClientList {
 public:
  class Entry {
   public:
    Entry(ClientList& list, Client& client);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

   private:
    ClientList& list_;
    std::list<Client*>::iterator place_;
  };

  explicit ClientList(Loop& loop) : loop_(loop) {}

  /// Closes idle connections, gives requests until `deadline`, and calls `done` when none is left.
  void drain(Time deadline, std::function<void()> done);
  [[nodiscard]] std::size_t size() const { return clients_.size(); }

 private:
  void report_if_drained();

  Loop& loop_;
  std::list<Client*> clients_;
  Time idle_deadline_ = Time::max();
  Time deadline_ = Time::max();
  std::function<void()> done_;
};

}  // namespace stile
