#include "gateway/http/incoming.hpp"

#include <ctime>

#include "gateway/http/forwarded_head.hpp"

namespace stile {
namespace {

// Reading a short body that nobody wants is cheaper than a new connection.
constexpr std::uint64_t kLargestSkippedBody = 64 << 10;

std::string_view date_line() {
  thread_local std::time_t written_at = 0;
  thread_local std::array<char, 64> line{};
  if (const std::time_t now = std::time(nullptr); std::exchange(written_at, now) != now) {
    std::tm parts{};
    std::strftime(line.data(), line.size(), "Date: %a, %d %b %Y %H:%M:%S GMT\r\n", gmtime_r(&now, &parts));
  }
  return line.data();
}

}  // namespace

std::optional<Refusal> Incoming::start(Client& client, HeadFinder::Result found, Duration silence) {
  using Result = HeadFinder::Result;
  client_ = &client;
  silence_ = silence;
  status = 0;
  request = {};
  request.client = client.peer;
  target = {};
  keeps_alive = is_sound_ = is_fed_ = awaits_invitation_ = has_heavy_body_ = false;
  const std::string_view problem =
      reader_.read_head(client.stream.in, found == Result::found ? client.finder.size() : 0);
  if (found == Result::too_large) return Refusal{431, "The request's header is over 32 KiB."};
  if (found == Result::timed_out) return Refusal{408, "The request's header took too long to arrive."};
  if (!problem.empty()) return Refusal{400, problem};
  request.method = head().method;
  request.headers = head().headers;
  request.has_body = head().framing != Framing::none;
  if (auto refusal = read_target()) return refusal;
  request.set_target(target);
  is_sound_ = true;
  keeps_alive = head().keeps_alive;
  awaits_invitation_ = head().expects_continue && request.has_body;
  return std::nullopt;
}

std::optional<Refusal> Incoming::read_target() {
  static constexpr ByteSet kHostBytes = ByteSet::alphanumeric_and("-._~:[]%");
  if (request.method == "CONNECT") return Refusal{501, "CONNECT is not supported."};
  if (head().host_count > 1 || (head().host_count == 0 && !head().is_http10))
    return Refusal{400, "A request needs one Host header."};
  std::string_view rest = head().target;
  std::string_view host = head().host;
  if (istarts_with(rest, "http://") || istarts_with(rest, "https://")) {
    rest.remove_prefix(rest.find("//") + 2);
    host = rest.substr(0, rest.find_first_of("/?"));
    rest.remove_prefix(host.size());
    if (!rest.starts_with('/')) rest = completed_target_ = concat("/", rest);
  }
  if (!kHostBytes.has_all(host)) return Refusal{400, "The Host is malformed."};
  // No client sends a fragment, and apps disagree on whether it ends the path.
  if ((!rest.starts_with('/') && (rest != "*" || request.method != "OPTIONS")) || contains(rest, '#') ||
      contains(rest, '\t')) {
    return Refusal{400, "The request's target is malformed."};
  }
  request.host = host;
  target = rest;
  return std::nullopt;
}

void Incoming::invite_body() {
  if (!std::exchange(awaits_invitation_, false)) return;
  add_interim_reply(100, "Continue", {});
}

void Incoming::add_interim_reply(int code, std::string_view reason, std::string_view lines) {
  // An app could send these without end to a client that does not read.
  if (head().is_http10 || client_->stream.out.size() > kLargestReplyHead) return;
  client_->stream.out.append("HTTP/1.1 ", Decimal(code), " ", reason, "\r\n", lines, "\r\n");
  client_->stream.flush();
}

Fault Incoming::take_body(FunctionRef<void(std::string_view)> take, bool& is_blocked) {
  Stream& stream = client_->stream;
  invite_body();
  const std::size_t before = stream.in.size();
  is_blocked = false;
  if (!reader_.read_body(stream.in, take)) {
    is_sound_ = false;
    return Fault::bad_body;
  }
  if (reader_.is_done() || stream.in.size() < before) return Fault::none;
  const Io io = stream.fill();
  is_blocked = io == Io::blocked;
  if (io == Io::done || is_blocked) return Fault::none;
  is_sound_ = false;
  return Fault::client_left;
}

Task<Fault> Incoming::read_body(std::size_t limit) {
  if (reader_.remaining() > limit) co_return Fault::body_too_large;
  const auto keep = [this](std::string_view piece) { spool.append(piece); };
  while (!reader_.is_done()) {
    bool is_blocked = false;
    if (const Fault fault = take_body(keep, is_blocked); fault != Fault::none) co_return fault;
    if (spool.has_failed()) co_return Fault::no_room_for_body;
    if (spool.size() > limit) co_return Fault::body_too_large;
    if (!is_blocked) continue;
    if (!co_await client_->waker.within(silence_)) {
      is_sound_ = false;
      co_return Fault::client_silent;
    }
  }
  has_heavy_body_ = spool.is_large() || std::ranges::any_of(request.headers, [](const Header& header) {
                      return is_header_named(header.name, "Content-Encoding");
                    });
  co_return Fault::none;
}

void Incoming::begin_feeding(std::string& lines, bool keeps_trailers) {
  const bool is_chunked = head().framing == Framing::chunked;
  feeds_chunks_ = is_chunked && !reader_.is_done();
  keeps_trailers_ = keeps_trailers;
  is_fed_ = !request.has_body;
  if (feeds_chunks_) {
    lines += "Transfer-Encoding: chunked\r\n";
  } else if (is_chunked || head().length) {
    append_header(lines, "Content-Length", Decimal(head().length.value_or(spool.size())));
  }
}

Fault Incoming::feed(Buffer& out) {
  const auto pass_on = [&](std::string_view piece) { feeds_chunks_ ? append_chunk(out, piece) : out.append(piece); };
  if (!spool.is_read()) {
    Buffer piece;
    if (!spool.read(feeds_chunks_ ? piece : out)) return Fault::no_room_for_body;
    pass_on(piece.view());
    if (!spool.is_read()) return Fault::none;
  }
  const std::size_t before = out.size();
  for (bool is_blocked = false; !reader_.is_done() && !is_blocked && out.size() == before;) {
    if (const Fault fault = take_body(pass_on, is_blocked); fault != Fault::none) return fault;
  }
  is_fed_ = reader_.is_done();
  if (is_fed_ && feeds_chunks_) append_last_chunk(out, keeps_trailers_ ? forwarded_trailers(reader_.trailers()) : "");
  return Fault::none;
}

Io Incoming::feed(Splice& splice) {
  const Io io = splice.move(reader_);
  is_fed_ = io == Io::done;
  is_sound_ &= io == Io::done || io == Io::blocked || splice.is_sending();
  return io;
}

void Incoming::discard_body() {
  const auto drop = [](std::string_view /*piece*/) {};
  awaits_invitation_ = false;
  for (bool is_blocked = false; is_sound_ && !reader_.is_done() && !is_blocked;) take_body(drop, is_blocked);
}

bool Incoming::can_skip_body() const {
  return is_sound_ && (reader_.is_done() || (head().framing == Framing::length && !awaits_invitation_ &&
                                             reader_.remaining() <= kLargestSkippedBody));
}

void Incoming::begin_reply(int code, std::string_view reason, std::string_view lines,
                           std::optional<std::uint64_t> length) {
  status = code;
  const bool has_body = request.method != "HEAD" && code != 101 && code != 204 && code != 304;
  reply_framing_ = !has_body          ? Framing::none
                   : length           ? Framing::length
                   : head().is_http10 ? Framing::until_close
                                      : Framing::chunked;
  keeps_alive &= !client_->is_draining() && can_skip_body() && reply_framing_ != Framing::until_close;
  scratch_.clear();
  if (length && code != 204 && code != 101) append_header(scratch_, "Content-Length", Decimal(*length));
  if (reply_framing_ == Framing::chunked) scratch_ += "Transfer-Encoding: chunked\r\n";
  if (code == 101) {
    scratch_ += "Connection: Upgrade\r\nUpgrade: websocket\r\n";
  } else if (!keeps_alive || head().is_http10) {
    scratch_ += keeps_alive ? "Connection: keep-alive\r\n" : "Connection: close\r\n";
  }
  client_->stream.out.append("HTTP/1.1 ", Decimal(code), " ", reason, "\r\n", lines, scratch_, "\r\n");
}

void Incoming::add_to_reply(std::string_view piece) {
  if (reply_framing_ == Framing::chunked) return append_chunk(client_->stream.out, piece);
  if (reply_framing_ != Framing::none) client_->stream.out.append(piece);
}

void Incoming::end_reply(std::string_view trailers) {
  if (reply_framing_ == Framing::chunked) append_last_chunk(client_->stream.out, trailers);
}

Task<bool> Incoming::flush(FunctionRef<void()> meanwhile) {
  if (client_->is_open && client_->stream.out.empty()) co_return true;
  const bool is_sent = co_await client_->flush(silence_, meanwhile);
  if (!is_sent) keeps_alive = is_sound_ = false;
  co_return is_sent;
}

bool Incoming::leave_reply_to_turn() {
  return keeps_alive && reader_.is_done() && status != 101 && client_->stream.put_off(false);
}

Task<bool> Incoming::flush() {
  const auto discard = [this] { discard_body(); };
  co_return co_await flush(discard);
}

Task<> Incoming::send(const Reply& reply) {
  own_lines_.assign(reply.headers).append(reply.is_apps ? "" : date_line());
  begin_reply(reply.status, reason_phrase(reply.status), own_lines_, reply.body.size());
  add_to_reply(reply.body);
  const bool is_on_its_way = leave_reply_to_turn();
  if (!is_on_its_way) co_await flush();
}

void Incoming::cut_off() {
  client_->is_open = keeps_alive = is_sound_ = false;
  // A missing end shows in any framing but this, and a reset may drop bytes that are still on their way.
  if (reply_framing_ == Framing::until_close || !client_->stream.out.empty()) client_->stream.reset_on_close();
}

Task<bool> Incoming::finish() {
  spool.clear();
  while (keeps_alive && !reader_.is_done()) {
    discard_body();
    keeps_alive = is_sound_;
    if (keeps_alive && !reader_.is_done()) keeps_alive = co_await client_->waker.within(silence_);
  }
  if (keeps_alive) co_return true;
  co_await client_->close(!is_sound_ || !reader_.is_done() || head().keeps_alive || !client_->stream.in.empty());
  co_return false;
}

}  // namespace stile
