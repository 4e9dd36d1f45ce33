#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "gateway/io/stream.hpp"
#include "rules/config/url.hpp"

namespace stile {

class Member;

/// A connection to an app. While it is idle, anything that arrives on it means that the app has closed it.
struct AppLink : Wakeable {
  void wake() override;

  Stream stream;
  Member* member = nullptr;
  SocketAddress address;
  Time idle_since;
  bool is_reused = false;
};

/// What a request needs of a connection.
struct LinkNeed {
  Waker& waker;
  const TlsContext& tls;
  Duration connect_timeout;
  /// If the app closes the connection just as the request goes out, the client pays.
  bool cannot_be_resent;
  bool is_retry;
};

/// One app server as one worker knows it: its addresses, its idle connections, and whether it takes new ones.
class Member {
 public:
  Member(Loop& loop, Url url);

  std::unique_ptr<AppLink> take_idle(const LinkNeed& need);
  Task<std::unique_ptr<AppLink>> connect(LinkNeed need);
  void keep(std::unique_ptr<AppLink> link);
  void drop(const AppLink& idle);
  void expect_early_closes() { closes_early_ = true; }

  /// A member that is down gets one request now and then, to find out whether it is back.
  bool is_worth_trying(Duration connect_timeout);
  [[nodiscard]] const Url& url() const { return url_; }
  /// Why its last connection failed; empty if that did not.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  Task<std::string> open(AppLink& link, LinkNeed need, Time deadline);
  [[nodiscard]] bool is_surely_open(const AppLink& link) const;
  void note(std::string problem);
  void drop_stale();

  Loop& loop_;
  Url url_;
  Addresses addresses_;
  std::vector<std::unique_ptr<AppLink>> idle_;  ///< The oldest first.
  Timer sweep_;
  std::string problem_;
  Time next_try_;
  std::size_t next_address_ = 0;
  bool closes_early_ = false;
};

/// Shares requests among members in turn, and passes over those that take no connections.
class Pool {
 public:
  explicit Pool(std::vector<std::shared_ptr<Member>> members) : members_(std::move(members)) {}

  /// Null if no member can be reached.
  Task<std::unique_ptr<AppLink>> acquire(LinkNeed need);

 private:
  std::vector<std::shared_ptr<Member>> members_;
  std::size_t next_ = 0;
};

}  // namespace stile
