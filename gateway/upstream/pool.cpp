#include "gateway/upstream/pool.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "gateway/observe/log.hpp"
#include "rules/text/concat.hpp"

namespace stile {
namespace {

// Node, Apache and uvicorn close an idle connection after five seconds, and gunicorn after two.
constexpr Duration kLongestIdle = 4s;
constexpr Duration kLongestIdleIfNotResent = 900ms;
constexpr Duration kJustUsed = 5ms;
constexpr std::size_t kMostIdle = 4096;
constexpr Duration kRestAfterFailure = 2s;

}  // namespace

void AppLink::wake() {
  if (stream.fill() != Io::blocked) member->drop(*this);
}

Member::Member(Loop& loop, Url url)
    : loop_(loop), url_(std::move(url)), addresses_(url_.endpoint), sweep_(loop, [this] { drop_stale(); }) {}

bool Member::is_surely_open(const AppLink& link) const {
  const Clock::duration idle = Loop::now() - link.idle_since;
  // The loop may not have heard of a close yet. Asking the kernel is spared only for a link that has just served, to an
  // app that has never closed one unannounced.
  return idle <= kLongestIdleIfNotResent && ((idle < kJustUsed && !closes_early_) || !link.stream.has_peer_ended());
}

std::unique_ptr<AppLink> Member::take_idle(const LinkNeed& need) {
  while (!idle_.empty() && !need.is_retry) {
    std::unique_ptr<AppLink> link = std::move(idle_.back());
    idle_.pop_back();
    // Its end may have come in this very turn.
    if (link->stream.fill() != Io::blocked || (need.cannot_be_resent && !is_surely_open(*link))) continue;
    link->stream.set_listener(need.waker);
    return link;
  }
  return nullptr;
}

void Member::keep(std::unique_ptr<AppLink> link) {
  const Time now = Loop::now();
  addresses_.refresh(now);
  link->stream.set_listener(*link);
  // The wait that this starts also serves for the next request's reply.
  if (idle_.size() >= kMostIdle || std::ranges::count(addresses_.known(), link->address) == 0 ||
      link->stream.fill() != Io::blocked)
    return;
  link->is_reused = true;
  link->idle_since = now;
  idle_.push_back(std::move(link));
  if (!sweep_.is_set()) sweep_.set(now + kLongestIdle);
}

void Member::drop(const AppLink& idle) {
  if (Loop::now() - idle.idle_since < 2 * kJustUsed) expect_early_closes();
  std::erase_if(idle_, [&](const auto& link) { return link.get() == &idle; });
}

void Member::drop_stale() {
  const Time oldest_kept = Loop::now() - kLongestIdle + 100ms;
  std::erase_if(idle_, [&](const auto& link) { return link->idle_since <= oldest_kept; });
  if (!idle_.empty()) sweep_.set(idle_.front()->idle_since + kLongestIdle);
}

bool Member::is_worth_trying(Duration connect_timeout) {
  if (problem_.empty()) return true;
  const Time now = Loop::now();
  if (now < next_try_) return false;
  next_try_ = now + connect_timeout;
  return true;
}

Task<std::unique_ptr<AppLink>> Member::connect(LinkNeed need) {
  const Time deadline = Loop::now() + need.connect_timeout;
  for (addresses_.refresh(Loop::now()); addresses_.awaits_first() && Loop::now() < deadline;
       addresses_.refresh(Loop::now())) {
    co_await need.waker.within(2ms);
    if (need.waker.is_cancelled()) co_return nullptr;
  }
  std::string problem = addresses_.awaits_first() ? "its name was not resolved in time" : addresses_.problem();
  const std::vector<SocketAddress> addresses = addresses_.known();
  const std::size_t first = next_address_;
  for (std::size_t tried = 0; tried < addresses.size(); ++tried) {
    auto link = std::make_unique<AppLink>();
    link->member = this;
    link->address = addresses[(first + tried) % addresses.size()];
    const Time now = Loop::now();
    problem = co_await open(*link, need, now + (deadline - now) / static_cast<long>(addresses.size() - tried));
    if (problem.empty()) {
      next_address_ = first + tried;
      note({});
      co_return link;
    }
  }
  addresses_.doubt();
  note(problem);
  co_return nullptr;
}

Task<std::string> Member::open(AppLink& link, LinkNeed need, Time deadline) {
  Stream& stream = link.stream;
  File socket(::socket(link.address.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int on = 1;
  if (socket) setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (!stream.open(loop_, std::move(socket), need.waker)) co_return stream.problem();
  for (;;) {
    const Io io = stream.is_tls() ? stream.handshake() : stream.connect(link.address);
    if (io == Io::done && url_.is_tls() && !stream.is_tls()) {
      stream.start_tls(need.tls.connect(url_.endpoint.host));
    } else if (io != Io::blocked) {
      co_return io == Io::done ? std::string() : stream.problem();
    } else if (!co_await need.waker.until(deadline)) {
      co_return "it did not take the connection in time";
    }
  }
}

void Member::note(std::string problem) {
  if (problem.empty() != problem_.empty()) {
    static Throttle down;
    static Throttle up;
    if (!problem.empty() && down.allows(1s)) log_error(concat("cannot connect to ", url_.origin(), ": ", problem));
    if (problem.empty() && up.allows(1s)) log_info(concat(url_.origin(), " takes connections again"));
  }
  problem_ = std::move(problem);
  next_try_ = Loop::now() + kRestAfterFailure;
}

Task<std::unique_ptr<AppLink>> Pool::acquire(LinkNeed need) {
  const std::size_t first = next_++;
  std::vector<Member*> resting;
  for (std::size_t turn = 0; turn < members_.size(); ++turn) {
    Member& member = *members_[(first + turn) % members_.size()];
    if (!member.is_worth_trying(need.connect_timeout)) {
      resting.push_back(&member);
      next_ += turn == 0 ? 1 : 0;  // Else the member after it would get two shares.
      continue;
    }
    if (auto link = member.take_idle(need)) co_return link;
    if (auto link = co_await member.connect(need)) co_return link;
  }
  // With nobody else left, a member that failed a moment ago is better than a 502.
  for (Member* member : resting) {
    if (auto link = member->take_idle(need)) co_return link;
    if (auto link = co_await member->connect(need)) co_return link;
  }
  co_return nullptr;
}

}  // namespace stile
