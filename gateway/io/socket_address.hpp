#pragma once

#include <sys/socket.h>

#include <future>
#include <string>
#include <vector>

#include "gateway/io/clock.hpp"
#include "rules/config/url.hpp"
#include "rules/request/address.hpp"

namespace stile {

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  [[nodiscard]] sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  [[nodiscard]] Address ip() const;
  bool operator==(const SocketAddress& other) const;
};

/// Blocks. Throws Failure.
std::vector<SocketAddress> resolve(const Endpoint& endpoint);

/// An endpoint's addresses, looked up on another thread and again every ten seconds while they are in use. If a lookup
/// fails, the last good answer stays.
class Addresses {
 public:
  explicit Addresses(Endpoint endpoint);

  /// Starts a lookup if one is due, and takes its result once it is there. Never blocks.
  void refresh(Time now);
  /// Makes a lookup due sooner.
  void doubt();

  [[nodiscard]] const std::vector<SocketAddress>& known() const { return known_; }
  [[nodiscard]] bool awaits_first() const { return known_.empty() && lookup_.valid(); }
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  Endpoint endpoint_;
  std::vector<SocketAddress> known_;
  std::future<std::vector<SocketAddress>> lookup_;
  std::string problem_;
  Time looked_at_;
  Time due_at_;
};

}  // namespace stile
