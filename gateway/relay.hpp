#pragma once

#include "gateway/admission.hpp"
#include "gateway/upstream/app_call.hpp"

namespace stile {

/// Takes the app's reply to the client as it comes, and has each outcome recorded before the last piece goes out.
/// Keeps its memory between requests.
class Relay {
 public:
  Relay(Incoming& incoming, AppCall& call, Admission& admission)
      : incoming_(incoming), call_(call), admission_(admission) {}

  /// Once the call has the reply's head.
  void start();
  /// Reads as much as this judge needs, and sends nothing yet.
  Task<Outcome> outcome_by(const Judge& judge);
  /// After a fault the client has no reply yet, or one that was cut off.
  Task<Fault> run(std::optional<Outcome> overruling);
  [[nodiscard]] std::size_t copied() const { return copy_.size(); }

 private:
  void take_body();
  void begin_reply();
  /// False if it still needs a flush.
  bool end_reply();
  [[nodiscard]] bool is_app_at_work() const;

  Incoming& incoming_;
  AppCall& call_;
  Admission& admission_;
  std::optional<AppReply> reply_;
  std::string copy_;
  std::string lines_;
  Buffer held_;
  Fault fault_ = Fault::none;
  bool has_begun_ = false;
};

}  // namespace stile
