#include "tests/support/app.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <utility>

namespace e2e {

App::App(const Path& unix_socket) {
  sockaddr_un address{AF_UNIX, {}};
  unix_socket.native().copy(address.sun_path, sizeof address.sun_path - 1);
  const int listening = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (bind(listening, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 || ::listen(listening, 128) != 0)
    throw std::system_error(errno, std::generic_category(), unix_socket);
  serve(listening);
}

void App::serve(int listening) {
  listening_ = listening;
  acceptor_ = std::thread([this, listening] {
    for (int accepted = 0; (accepted = accept4(listening, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      ++connections_;
      const std::lock_guard lock(mutex_);
      const int copy = sockets_.emplace_back(fcntl(accepted, F_DUPFD_CLOEXEC, 0));
      talkers_.emplace_back([this, accepted, copy] {
        talk(accepted);
        const std::lock_guard last_lock(mutex_);
        std::erase(sockets_, copy);
        close(copy);
      });
    }
  });
}

void App::talk(int socket) {
  Connection connection(socket);
  if (certificate_ != nullptr && !connection.start_tls(certificate_->server())) return;
  while (connection.is_open()) {
    Message request = read_head(connection);
    if (request.method.empty()) return;
    std::unique_lock lock(mutex_);
    const Script script = script_;
    lock.unlock();
    script ? script(connection, request) : answer_as_steered(connection, request);
  }
}

void App::answer_as_steered(Connection& connection, Message& request) {
  receive(connection, request);
  if (request.has("X-Hold")) hold();
  const std::string reply = reply_text(request.has("X-Status") ? std::stoi(request.header("X-Status")) : 200,
                                       request.has("X-Reply") ? request.header("X-Reply") : "ok");
  connection.send(request.method == "HEAD" ? reply.substr(0, reply.find("\r\n\r\n") + 4) : reply);
}

void App::stop() {
  if (listening_ < 0) return;
  shutdown(listening_, SHUT_RDWR);
  acceptor_.join();
  close(std::exchange(listening_, -1));
  {
    const std::lock_guard lock(mutex_);
    for (const int socket : sockets_) shutdown(socket, SHUT_RDWR);
  }
  release();
  for (std::thread& talker : std::exchange(talkers_, {})) talker.join();
}

void App::follow(Script script) {
  const std::lock_guard lock(mutex_);
  script_ = std::move(script);
}

void App::answer_with(const std::string& bytes) {
  follow([this, bytes](Connection& connection, Message& request) {
    receive(connection, request);
    connection.send(bytes);
  });
}

void App::receive(Connection& connection, Message& request) {
  read_body(connection, request);
  const std::lock_guard lock(mutex_);
  requests_.push_back(request);
}

void App::hold() {
  std::unique_lock lock(mutex_);
  released_.wait(lock, [this] { return is_released_; });
}

void App::release() {
  const std::lock_guard lock(mutex_);
  is_released_ = true;
  released_.notify_all();
}

std::vector<Message> App::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

Message App::last() const {
  const std::lock_guard lock(mutex_);
  return requests_.empty() ? Message() : requests_.back();
}

std::size_t App::count() const {
  const std::lock_guard lock(mutex_);
  return requests_.size();
}

bool App::eventually_has(std::size_t requests) const {
  return eventually([&] { return count() >= requests; });
}

}  // namespace e2e
