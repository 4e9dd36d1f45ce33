#include "gateway/upstream/app_call.hpp"

namespace stile {

Task<Fault> AppCall::start(Terms terms, std::string_view text) {
  terms_.emplace(terms);
  is_head_request_ = text.starts_with("HEAD ");
  was_delivered_ = false;
  const bool has_body = terms.upload != nullptr && terms.upload->request.has_body;
  const bool may_be_resent = terms.may_be_resent && !has_body;
  Buffer unsent;
  unsent.append(text);
  for (bool is_retry = false;; is_retry = true) {
    upload_fault_ = Fault::none;
    has_answered_ = has_final_head_ = stopped_reading_ = false;
    const LinkNeed need{terms.waker, terms.tls, terms.timeouts.connect, !may_be_resent, is_retry};
    link_ = co_await terms.pool.acquire(need);
    if (!link_) co_return Fault::app_unreachable;
    sent_before_ = link_->stream.bytes_sent();
    if (Loop::now() >= terms.not_after) co_return Fault::app_silent;
    link_->stream.out.swap(unsent);
    const Fault fault = co_await read_head();
    was_delivered_ = is_delivered();
    // The app may have closed an idle connection just as it was taken.
    if (fault != Fault::app_broke || !link_->is_reused || has_answered_) co_return fault;
    link_->member->expect_early_closes();
    if (was_delivered_ && !may_be_resent) co_return fault;
    was_delivered_ ? unsent.append(text) : unsent.swap(link_->stream.out);
  }
}

bool AppCall::splice_upload(Incoming& source) {
  if (!splice_) {
    if (!Splice::suits(source.client().stream, link_->stream, source.bare_rest_of_body())) return false;
    splice_.emplace(source.client().stream, link_->stream);
  }
  const Io io = source.feed(*splice_);
  if (io != Io::done && io != Io::blocked) {
    stopped_reading_ = splice_->is_sending();
    if (!stopped_reading_) upload_fault_ = Fault::client_left;
  }
  // A slow client must not keep the pipe.
  if (io != Io::blocked || !splice_->is_sending()) splice_.reset();
  return true;
}

Fault AppCall::upload() {
  constexpr std::size_t kMostWithHead = 64 << 10;
  Stream& stream = link_->stream;
  Incoming* source = terms_->upload;
  while (!stopped_reading_ && upload_fault_ == Fault::none) {
    if (source != nullptr && splice_upload(*source)) break;
    // The head waits for what there is of the body, so that a small request is one write.
    if (source != nullptr && !source->is_fed() &&
        (stream.out.empty() || (!is_delivered() && stream.out.size() < kMostWithHead)))
      upload_fault_ = source->feed(stream.out);
    if (stream.out.empty() || upload_fault_ != Fault::none) break;
    const Io io = stream.flush(has_final_head_ || (source != nullptr && !source->is_fed()));
    stopped_reading_ = io == Io::failed;  // Its reply may be there all the same.
    if (io != Io::done) break;
  }
  return upload_fault_;
}

void AppCall::go_on_uploading() {
  if (!link_ || stopped_reading_) return terms_->upload->discard_body();
  upload();
}

bool AppCall::is_uploaded() const {
  return link_->stream.out.empty() && (terms_->upload == nullptr || terms_->upload->is_fed());
}

bool AppCall::wants_rest_of_upload() const {
  return link_ && !is_uploaded() && !stopped_reading_ && head().status / 100 == 2 && head().keeps_alive;
}

Task<> AppCall::finish_upload() {
  while (upload() == Fault::none && wants_rest_of_upload()) {
    const bool is_woken = co_await terms_->waker.within(terms_->timeouts.body);
    if (!is_woken) break;
  }
}

Task<Fault> AppCall::await_bytes(Time not_after) {
  Stream& stream = link_->stream;
  for (;;) {
    if (const Fault fault = upload(); fault != Fault::none) co_return fault;
    const Io io = stream.fill();
    if (io == Io::done) co_return Fault::none;
    if (io == Io::closed && has_final_head_ && head().framing == Framing::until_close) {
      reader_.end_at_close();
      co_return Fault::none;
    }
    if (io != Io::blocked) co_return Fault::app_broke;
    const Incoming* source = terms_->upload;
    const bool awaits_client = !has_final_head_ && !stopped_reading_ && stream.out.empty() && !splice_ &&
                               source != nullptr && !source->is_fed();
    const Time deadline = Loop::now() + (awaits_client ? terms_->timeouts.body : terms_->timeouts.upstream);
    if (co_await terms_->waker.until(std::min(deadline, not_after))) continue;
    if (awaits_client) co_return Fault::client_silent;
    if (deadline >= not_after || terms_->waker.is_cancelled() || !stream.is_draining()) co_return Fault::app_silent;
  }
}

Task<Fault> AppCall::read_head() {
  Buffer& in = link_->stream.in;
  HeadFinder finder;
  for (;;) {
    const HeadFinder::Result found = finder.find(in, kLargestReplyHead);
    if (found == HeadFinder::Result::incomplete) {
      if (const Fault fault = co_await await_bytes(terms_->not_after); fault != Fault::none) co_return fault;
      has_answered_ = true;
      continue;
    }
    if (found != HeadFinder::Result::found || !reader_.read_head(in, finder.size(), is_head_request_).empty() ||
        head().status < 100) {
      co_return Fault::app_broke;
    }
    Incoming* client = terms_->upload;
    if (head().status == 101 && (client == nullptr || !client->wants_tunnel() || !head().upgrades_to_websocket))
      co_return Fault::app_broke;
    has_final_head_ = head().status == 101 || head().status >= 200;
    if (has_final_head_) co_return Fault::none;
    if (client == nullptr || head().status == 100) continue;
    std::string lines;
    copy_headers(head().headers, lines, [](const Header& /*header*/) { return true; });
    client->add_interim_reply(head().status, head().reason, lines);
  }
}

bool AppCall::take_body(FunctionRef<void(std::string_view)> take) { return reader_.read_body(link_->stream.in, take); }

Task<Fault> AppCall::await_more() { return await_bytes(Time::max()); }

bool AppCall::can_splice_to(const Stream& client) const {
  return is_uploaded() && Splice::suits(link_->stream, client, reader_.remaining());
}

Task<Fault> AppCall::splice_to(Stream& client) {
  Splice splice(link_->stream, client);
  Waker& waker = terms_->waker;
  for (Io io = splice.move(reader_); io != Io::done; io = splice.move(reader_)) {
    const Duration silence = splice.is_sending() ? terms_->timeouts.body : terms_->timeouts.upstream;
    if (io == Io::blocked) {
      const bool is_woken = co_await waker.within(silence);
      if (is_woken || (splice.is_sending() && client.is_draining() && !waker.is_cancelled())) continue;
    }
    co_return splice.is_sending() ? Fault::client_left : Fault::app_broke;
  }
  co_return Fault::none;
}

void AppCall::finish() {
  splice_.reset();
  if (!link_) return;
  const Stream& stream = link_->stream;
  const bool is_clean = has_final_head_ && is_done() && head().keeps_alive && head().status != 101 &&
                        !stopped_reading_ && stream.in.empty() && is_uploaded();
  Member& member = *link_->member;
  if (is_clean) member.keep(std::move(link_));
  link_.reset();
}

}  // namespace stile
