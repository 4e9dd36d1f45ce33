#include "gateway/http/client_list.hpp"

namespace stile {

ClientList::Entry::Entry(ClientList& list, Client& client)
    : list_(list), place_(list.clients_.insert(list.clients_.end(), &client)) {
  list.apply_drain(client);
}

ClientList::Entry::~Entry() {
  list_.clients_.erase(place_);
  list_.report_if_drained();
}

void ClientList::Entry::set_idle(bool is_idle) const {
  (*place_)->is_idle = is_idle;
  list_.apply_drain(**place_);
}

void ClientList::apply_drain(Client& client) const {
  if (deadline_ == Time::max()) return;
  client.is_draining = true;
  client.waker.cancel_at(client.is_idle ? idle_deadline_ : deadline_);
}

void ClientList::drain(Time deadline, std::function<void()> done) {
  deadline_ = deadline;
  // An idle connection's next request may be on its way.
  idle_deadline_ = std::min(deadline, Clock::now() + 250ms);
  done_ = std::move(done);
  for (Client* client : clients_) apply_drain(*client);
  report_if_drained();
}

void ClientList::report_if_drained() {
  if (done_ && clients_.empty()) loop_.post(std::exchange(done_, nullptr));
}

}  // namespace stile
