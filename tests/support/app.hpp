#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "tests/support/message.hpp"
#include "tests/support/tls.hpp"

namespace e2e {

/// Stands in for an app or an SMS provider, with a thread for each connection.
///
/// Unless it has a script, the request steers it: the reply has the status in X-Status (200) and the body in X-Reply
/// ("ok"), and with X-Hold it waits for `release`.
class App {
 public:
  /// Gets a request whose body is still unread. The connection serves on unless the script closes it.
  using Script = std::function<void(Connection&, Message&)>;

  App() { listen(); }
  explicit App(const Certificate& certificate) : certificate_(&certificate) { listen(); }
  explicit App(const Path& unix_socket);
  App(const App&) = delete;
  App& operator=(const App&) = delete;
  ~App() { stop(); }

  void follow(Script script);
  /// A script that receives each request and sends these very bytes.
  void answer_with(const std::string& bytes);
  /// For scripts: reads the body, and adds the request to `requests`.
  void receive(Connection& connection, Message& request);
  /// For scripts: waits for `release`, which lets all go on from then on.
  void hold();
  void release();

  void listen() { serve(port.listen()); }
  /// Closes all its connections, and takes none until `listen`.
  void stop();

  [[nodiscard]] std::vector<Message> requests() const;
  [[nodiscard]] Message last() const;
  [[nodiscard]] std::size_t count() const;
  [[nodiscard]] bool eventually_has(std::size_t requests) const;
  [[nodiscard]] int connections() const { return connections_; }

  Port port;

 private:
  void serve(int listening);
  void talk(int socket);
  void answer_as_steered(Connection& connection, Message& request);

  const Certificate* certificate_ = nullptr;
  int listening_ = -1;
  std::thread acceptor_;
  std::vector<std::thread> talkers_;
  std::atomic<int> connections_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable released_;
  bool is_released_ = false;
  Script script_;
  std::vector<Message> requests_;
  std::vector<int> sockets_;  ///< Copies, through which `stop` ends the connections.
};

}  // namespace e2e
