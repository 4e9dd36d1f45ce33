#pragma once

#include <functional>
#include <vector>

#include "gateway/io/stream.hpp"

namespace stile {

/// Binds every address of the endpoint. `[::]` takes IPv4 too, unless `is_v6_only`. Throws Failure.
std::vector<File> listen_on(const Endpoint& endpoint, bool is_v6_only = false);

/// Takes connections from a listening socket for as long as it lives.
class Acceptor : private Wakeable {
 public:
  using Serve = std::function<void(File socket, const Address& peer)>;
  Acceptor(Loop& loop, File listening, Serve serve);

 private:
  void wake() override;

  Stream stream_;
  Timer pause_;
  Serve serve_;
};

}  // namespace stile
