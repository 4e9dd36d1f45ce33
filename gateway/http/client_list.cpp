#include "gateway/http/client_list.hpp"

namespace stile {

ClientList::Entry::Entry(ClientList& list, Client& client)
    : list_(list), place_(list.clients_.insert(list.clients_.end(), &client)) {
  client.drain(list.deadline_, list.idle_deadline_);
}

ClientList::Entry::~Entry() {
  list_.clients_.erase(place_);
  list_.report_if_drained();
}

void ClientList::drain(Time deadline, std::function<void()> done) {
  deadline_ = deadline;
  // An idle connection's next request may be on its way.
  idle_deadline_ = std::min(deadline, Clock::now() + 250ms);
  done_ = std::move(done);
  for (Client* client : clients_) client->drain(deadline_, idle_deadline_);
  report_if_drained();
}

void ClientList::report_if_drained() {
  if (done_ && clients_.empty()) loop_.post(std::exchange(done_, nullptr));
}

}  // namespace stile
