#include "gateway/io/socket_address.hpp"

#include <netdb.h>
#include <sys/un.h>

#include <cstring>
#include <thread>

#include "gateway/io/file.hpp"
#include "rules/text/concat.hpp"

namespace stile {

Address SocketAddress::ip() const {
  Address address;
  if (storage.ss_family == AF_INET6) {
    std::memcpy(address.bytes.data(), &reinterpret_cast<const sockaddr_in6*>(&storage)->sin6_addr,
                address.bytes.size());
    return address;
  }
  return Address::from_v4(
      std::bit_cast<std::array<std::uint8_t, 4>>(reinterpret_cast<const sockaddr_in*>(&storage)->sin_addr));
}

bool SocketAddress::operator==(const SocketAddress& other) const {
  return size == other.size && std::memcmp(get(), other.get(), size) == 0;
}

std::vector<SocketAddress> resolve(const Endpoint& endpoint) {
  std::vector<SocketAddress> addresses;
  if (!endpoint.socket_path.empty()) {
    SocketAddress& address = addresses.emplace_back();
    auto& local = *reinterpret_cast<sockaddr_un*>(&address.storage);
    if (endpoint.socket_path.size() >= sizeof local.sun_path) throw Failure("the socket's path is over 107 bytes long");
    local.sun_family = AF_UNIX;
    endpoint.socket_path.copy(local.sun_path, sizeof local.sun_path);
    address.size = sizeof local;
    return addresses;
  }
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  const int status = getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &hints, &found);
  if (status != 0) throw Failure(concat("cannot resolve ", endpoint.host, ": ", gai_strerror(status)));
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    SocketAddress address;
    std::memcpy(address.get(), each->ai_addr, address.size = each->ai_addrlen);
    if (std::ranges::count(addresses, address) == 0) addresses.push_back(address);
  }
  freeaddrinfo(found);
  return addresses;
}

Addresses::Addresses(Endpoint endpoint) : endpoint_(std::move(endpoint)) {
  if (endpoint_.socket_path.empty() && !Address::parse(endpoint_.host)) return;
  looked_at_ = due_at_ = Time::max();
  try {
    known_ = resolve(endpoint_);
  } catch (const Failure& failure) {
    problem_ = failure.what();
  }
}

void Addresses::refresh(Time now) {
  if (now < due_at_) return;
  try {
    if (!lookup_.valid()) {
      // Detached, since the future of std::async would hold up a reload or an exit for a slow name server.
      std::packaged_task<std::vector<SocketAddress>()> task([endpoint = endpoint_] { return resolve(endpoint); });
      lookup_ = task.get_future();
      std::thread(std::move(task)).detach();
    }
    if (lookup_.wait_for(0s) != std::future_status::ready) return;
    looked_at_ = now;
    known_ = lookup_.get();
    due_at_ = now + 10s;
  } catch (const std::exception& failure) {
    problem_ = failure.what();
    due_at_ = now + 1s;
  }
}

void Addresses::doubt() {
  if (due_at_ != Time::max()) due_at_ = std::min(due_at_, looked_at_ + 1s);
}

}  // namespace stile
