#pragma once

#include <gtest/gtest.h>

#include <deque>

#include "rules/script.hpp"
#include "rules/verdict.hpp"
#include "tests/unit/samples.hpp"

namespace stile::test {

/// Runs a command on this process's own redis-server. Gives an array's items, or the one value; throws an error.
std::vector<std::string> redis(const std::vector<std::string_view>& command);

/// A request on its way through the real Lua.
struct Visit : Planned {
  using Planned::Planned;

  Trial trial;
  Verdict verdict;
  std::string said;  ///< "ok", "wait", "replay", or as `refused` has it.

  [[nodiscard]] const Op& op() const { return plan.checks().back()->admit; }
  [[nodiscard]] std::string quota_headers() const;
  /// The value of a header that the rules add for the app.
  [[nodiscard]] std::string tells_app(std::string_view name) const;
};

inline const std::string kOk = "ok";
std::string refused(int status, std::optional<Duration> retry_after = {});
inline std::string limited_for(Duration retry_after) { return refused(429, retry_after); }

/// One row of a timeline: a request that, if it is admitted, has its outcome at once.
struct Moment {
  Duration at;
  std::string want;
  Outcome outcome = Outcome::success;
  std::string query = "user=ada";
};

/// Redis expires records by its own clock, and a test's clock is decades ahead of that. So each test runs twice:
enum class Way {
  one_call,      ///< A request is one call, and records outlast their expiry, which must change no answer.
  step_by_step,  ///< As on Cluster, and a record is deleted the moment that the test's clock reaches its expiry.
};

class Scripts : public testing::TestWithParam<Way> {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Loads rules, as at a reload. They may use the keys `user` and `item` (parameters) and `session` (a header).
  void use(std::string_view rules, std::string_view timezone = "UTC");
  /// One rule, named `r`, with `key: user`.
  void use_rule(std::string_view settings, std::string_view timezone = "UTC");

  /// Times count from Friday, 1 January 2100, 00:00 UTC.
  static constexpr Instant kOrigin = std::chrono::sys_days(std::chrono::year(2100) / 1 / 1);
  static Duration day(unsigned month, unsigned number);
  void at(Duration time);
  [[nodiscard]] Duration now() const { return now_ - kOrigin; }

  Visit& plan(Sent sent);
  Visit& send(Sent sent);
  Visit& send(const std::string& query = "user=ada") { return send(Sent{"/?" + query}); }
  /// The next try of a request that was told to wait.
  std::string retry(Visit& visit, Duration waited);
  void end(Visit& visit, Outcome outcome) { run({visit.trial.settle_all(outcome)}); }
  void renew(const Visit& visit) { act(Action::renew, visit); }
  Answer act(Action action, const Visit& visit);
  /// What `stile show --json` says of the request's key.
  std::string shown(const std::string& query = "user=ada");
  void expect(std::initializer_list<Moment> timeline);

  /// One call of the script, for these requests.
  void run(const std::vector<std::span<Op* const>>& requests);

  static std::vector<std::string> record_names();
  /// When the only record expires.
  static Duration expiry();

  SeededChance chance_;
  Instant deadline_;
  Duration gateway_skew_{};

 private:
  void decide(Visit& visit, Duration waited);

  std::shared_ptr<const Config> config_;
  std::deque<Visit> visits_;
  Instant now_ = kOrigin;
};

}  // namespace stile::test
