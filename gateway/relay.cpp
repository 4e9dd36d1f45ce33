#include "gateway/relay.hpp"

namespace stile {

void Relay::start() {
  reply_.emplace(call_.head().status, call_.head().headers);
  if (!admission_.trial.needs_reply_body() || incoming_.request.method == "HEAD") reply_->give_up_on_body();
  held_.clear();
  fault_ = Fault::none;
  has_begun_ = false;
  copy_.clear();
}

void Relay::take_body() {
  if (reply_->has_ended()) return;
  const auto take = [this](std::string_view piece) {
    if (copy_.size() + piece.size() > kLargestJudgedBody) reply_->give_up_on_body();
    if (reply_->awaits_body()) copy_ += piece;
    has_begun_ ? incoming_.add_to_reply(piece) : held_.append(piece);
  };
  if (fault_ == Fault::none && !call_.take_body(take)) fault_ = Fault::app_broke;
  if (fault_ != Fault::none) return reply_->end(std::nullopt);
  if (call_.is_done()) reply_->end(copy_);
}

Task<Outcome> Relay::outcome_by(const Judge& judge) {
  for (;; fault_ = co_await call_.await_more()) {
    take_body();
    if (const auto outcome = judge.outcome_of(*reply_)) co_return *outcome;
  }
}

void Relay::begin_reply() {
  const Head& head = call_.head();
  lines_.clear();
  admission_.trial.append_quota_headers(lines_);
  const bool has_quota = !lines_.empty();
  copy_headers(head.headers, lines_, [&](const Header& header) { return !has_quota || !is_quota_header(header.name); });
  incoming_.begin_reply(head.status, head.reason, lines_, head.length);
  incoming_.add_to_reply(held_.view());
  held_.clear();
  has_begun_ = true;
}

bool Relay::end_reply() {
  incoming_.end_reply(call_.trailers());
  return !call_.wants_rest_of_upload() && incoming_.leave_reply_to_turn();
}

// A reply of known length is finished work, and an event stream has no end but its client's leaving.
bool Relay::is_app_at_work() const {
  return !call_.head().length && !istarts_with(header_value(call_.head().headers, "Content-Type"), "text/event-stream");
}

Task<Fault> Relay::run(std::optional<Outcome> overruling) {
  Trial& trial = admission_.trial;
  const auto go_on_uploading = [this] { call_.go_on_uploading(); };
  for (;;) {
    take_body();
    if (reply_->has_ended() && call_.head().status != 101 && !call_.wants_rest_of_upload()) call_.finish();
    if (const auto ops = trial.settle_by(*reply_, overruling); !ops.empty()) co_await admission_.settle(ops);
    if (fault_ != Fault::none) break;
    if (!has_begun_) begin_reply();
    if (reply_->has_ended() && end_reply()) break;
    const bool is_client_there = co_await incoming_.flush(go_on_uploading);
    if (reply_->has_ended()) break;
    if (!is_client_there && !trial.awaits_outcome() && !(trial.holds_anything() && is_app_at_work())) {
      fault_ = Fault::client_left;
    } else if (is_client_there && !trial.holds_anything() && call_.can_splice_to(incoming_.client().stream)) {
      fault_ = co_await call_.splice_to(incoming_.client().stream);
    } else {
      fault_ = co_await call_.await_more();
    }
  }
  if (fault_ != Fault::none && has_begun_) incoming_.cut_off();
  if (fault_ == Fault::none && call_.wants_rest_of_upload()) co_await call_.finish_upload();
  reply_.reset();
  co_return fault_;
}

}  // namespace stile
