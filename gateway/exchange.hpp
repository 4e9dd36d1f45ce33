#pragma once

#include "gateway/relay.hpp"

namespace stile {

/// The life of one request. A worker keeps a few and uses them again and again.
class Exchange {
 public:
  explicit Exchange(Workbench& bench) : bench_(bench), admission_(bench), relay_(incoming_, call_, admission_) {}

  /// Serves the request whose head `client` has found. Gives whether the connection can take another.
  Task<bool> serve(std::shared_ptr<Site> site, Client& client, HeadFinder::Result found);
  /// Whether it may hold copies of a large body, and so is not worth keeping.
  [[nodiscard]] bool has_grown() const { return has_grown_; }
  /// The app's connection, if the request opened a tunnel.
  std::unique_ptr<AppLink> take_tunnel() { return std::move(tunnel_); }

 private:
  Task<> run();
  void identify_client();
  void choose_request_id();
  Task<> wait_for_turn_to_parse();
  /// `fault` is what reading the body gave.
  std::optional<Refusal> read_keys(Fault fault);
  Task<> forward(Pool& pool);
  void write_head();
  Task<> accept();
  /// Gives the providers' outcome, if any was asked. Without `app_has_answered`, the gateway has in its place.
  Task<std::optional<Outcome>> call_out(bool app_has_answered);
  Task<> fail(Outcome outcome, Refusal refusal);
  Task<> refuse(Refusal refusal);
  Task<> replay(std::string_view stored);
  Task<> send_own_reply();
  void record(Time started);

  Workbench& bench_;
  std::shared_ptr<Site> site_;
  Incoming incoming_;
  Plan plan_;
  Admission admission_;
  Effects effects_;
  AppCall call_;
  Relay relay_;
  Reply reply_;
  std::unique_ptr<AppLink> tunnel_;
  std::string head_;
  std::string request_id_;
  Refusal refusal_;
  Clock::duration time_in_app_{};
  bool has_grown_ = false;
  bool brings_request_id_ = false;
  bool is_peer_trusted_ = false;
};

}  // namespace stile
