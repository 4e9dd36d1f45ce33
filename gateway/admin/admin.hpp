#pragma once

#include "gateway/admin/host.hpp"
#include "gateway/http/acceptor.hpp"
#include "gateway/http/client_list.hpp"
#include "gateway/http/incoming.hpp"

namespace stile {

/// The admin listener: health, metrics, the dashboard's files, and the door to the API.
class Admin {
 public:
  /// Throws Failure.
  Admin(Loop& loop, AdminHost& host, StoreClient& store);

  void drain(std::function<void()> done);

 private:
  Detached serve(File socket, Address peer);
  Task<> answer(Incoming& incoming);
  [[nodiscard]] std::optional<Refusal> authorise(const Request& request) const;

  Loop& loop_;
  AdminHost& host_;
  StoreClient& store_;
  ClientList clients_;
  std::list<Acceptor> acceptors_;
};

}  // namespace stile
