#include "gateway/observe/access_log.hpp"

#include <ctime>

#include "rules/keys/record_name.hpp"
#include "rules/text/mask.hpp"

namespace stile {
namespace {

constexpr std::size_t kBlock = 64 << 10;
constexpr Duration kLongestDelay = 50ms;

long microseconds(Clock::duration span) { return std::chrono::ceil<std::chrono::microseconds>(span).count(); }

}  // namespace

void AccessLog::add(const AccessRecord& record) {
  const Request& request = record.request;
  json_.restart();
  json_.begin_object();
  write_time();
  scratch_.clear();
  request.client.append_to(scratch_);
  json_.field("id", record.id).field("client", scratch_).field("method", request.method.substr(0, 32));
  json_.field("host", request.host.substr(0, 255));
  scratch_.clear();
  if (record.plan.keyed_path() != nullptr) scratch_ = record.plan.keyed_path()->written;
  if (record.plan.keyed_path() == nullptr) append_masked_path(scratch_, request.path);
  json_.field("path", scratch_).field("status", record.status);
  if (!record.refused_by.empty()) json_.field("refused_by", record.refused_by);
  if (!record.problem.empty()) json_.field("problem", record.problem);
  write_rules(record.plan);
  json_.field("total_us", microseconds(record.total));
  if (record.in_redis > 0ms) json_.field("redis_us", microseconds(record.in_redis));
  if (record.in_app > 0ms) json_.field("app_us", microseconds(record.in_app));
  json_.end_object();
  lines_ += '\n';
  if (lines_.size() >= kBlock) return flush();
  if (!timer_.is_set()) timer_.set(Clock::now() + kLongestDelay);
}

void AccessLog::write_time() {
  const long milliseconds = wall_clock().time_since_epoch().count();
  if (const std::time_t second = milliseconds / 1000; std::exchange(second_, second) != second) {
    std::tm parts{};
    time_.resize(32);
    time_.resize(std::strftime(time_.data(), time_.size(), "%FT%T.000Z", gmtime_r(&second, &parts)));
  }
  const Decimal padded(1000 + milliseconds % 1000);
  std::string_view(padded).copy(&time_[time_.size() - 4], 3, 1);
  json_.field("time", time_);
}

void AccessLog::write_rules(const Plan& plan) {
  bool has_begun = false;
  for (const Check* check : plan.matches()) {
    if (check->tally == Tally::none) continue;
    if (!std::exchange(has_begun, true)) json_.key("rules").begin_array();
    json_.begin_object().field("rule", check->rule->name).field("verdict", name_of(check->tally));
    if (check->outcome) json_.field("outcome", name_of(*check->outcome));
    if (check->tally != Tally::allowed && check->is_decided && !check->key().empty())
      json_.field("key", masked(check->key()));
    json_.end_object();
  }
  if (has_begun) json_.end_array();
}

void AccessLog::flush() {
  timer_.clear();
  if (!lines_.empty()) sink_.write(lines_);
  lines_.clear();
}

}  // namespace stile
