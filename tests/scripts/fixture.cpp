#include "tests/scripts/fixture.hpp"

#include <hiredis/hiredis.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "rules/text/json_writer.hpp"

namespace stile::test {
namespace {

class Server {
 public:
  Server() {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make a folder for Redis");
    const std::string socket = folder_ + "/redis.sock";
    process_ = fork();
    if (process_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      execl(REDIS_SERVER, REDIS_SERVER, "--port", "0", "--unixsocket", socket.c_str(), "--save", "", "--dir",
            folder_.c_str(), "--logfile", "redis.log", nullptr);
      _exit(1);
    }
    while (waitpid(process_, nullptr, WNOHANG) == 0) {
      connection.reset(redisConnectUnix(socket.c_str()));
      if (connection->err == 0) return;
      std::this_thread::sleep_for(10ms);
    }
    throw std::runtime_error("Redis did not start; its log is in " + folder_);
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::unique_ptr<redisContext, decltype(&redisFree)> connection{nullptr, redisFree};

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "stile-scripts-XXXXXX";
  pid_t process_ = 0;
};

struct RedisError : std::runtime_error {
  using runtime_error::runtime_error;
};

std::string text_of(const redisReply& reply) {
  return reply.type == REDIS_REPLY_INTEGER ? std::to_string(reply.integer)
                                           : std::string(reply.str, reply.str + reply.len);
}

const std::string& script_digest(bool runs_when_full) {
  static const std::array digests{redis({"SCRIPT", "LOAD", script_source(false)})[0],
                                  redis({"SCRIPT", "LOAD", script_source(true)})[0]};
  return digests.at(runs_when_full ? 1 : 0);
}

}  // namespace

std::vector<std::string> redis(const std::vector<std::string_view>& command) {
  static const Server server;
  std::vector<const char*> words;
  std::vector<std::size_t> sizes;
  for (const std::string_view word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  void* answer = redisCommandArgv(server.connection.get(), static_cast<int>(words.size()), words.data(), sizes.data());
  const std::unique_ptr<redisReply, decltype(&freeReplyObject)> reply(static_cast<redisReply*>(answer),
                                                                      freeReplyObject);
  if (!reply) throw std::runtime_error("Redis is gone");
  if (reply->type == REDIS_REPLY_ERROR) throw RedisError(text_of(*reply));
  if (reply->type != REDIS_REPLY_ARRAY) return {text_of(*reply)};
  std::vector<std::string> items;
  for (const redisReply* item : std::span(reply->element, reply->elements)) items.push_back(text_of(*item));
  return items;
}

std::string refused(int status, std::optional<Duration> retry_after) {
  return concat(Decimal(status), retry_after ? concat(" for ", Decimal(retry_after->count()), " ms") : "");
}

std::string Visit::quota_headers() const {
  std::string lines;
  trial.append_quota_headers(lines);
  std::vector<std::string_view> values;
  for (const Header& header : split_header_lines(lines)) values.push_back(header.value);
  return join(values, " ");
}

std::string Visit::tells_app(std::string_view name) const {
  Effects effects;
  trial.add_effects(effects);
  return std::string(header_value(split_header_lines(effects.app_headers), name));
}

void Scripts::SetUp() {
  redis({"CONFIG", "SET", "maxmemory", "0"});
  redis({"FLUSHALL"});
}

void Scripts::TearDown() {
  for (const std::string& name : record_names()) {
    const bool is_forever = contains(name, ":o1:") && redis({"GET", name})[0] == "1";
    EXPECT_EQ(redis({"PEXPIRETIME", name})[0] == "-1", is_forever) << "only a claim for ever has no expiry: " << name;
  }
}

void Scripts::use(std::string_view rules, std::string_view timezone) {
  config_ = config_of(concat("timezone: ", timezone,
                             "\nkeys: {user: {param: user}, item: {param: item}, session: {header: Session}}\n"
                             "rules: {",
                             rules, "}"));
}

void Scripts::use_rule(std::string_view settings, std::string_view timezone) {
  use(concat("r: {key: user, ", settings, "}"), timezone);
}

Duration Scripts::day(unsigned month, unsigned number) {
  return std::chrono::sys_days(std::chrono::year(2100) / std::chrono::month(month) / std::chrono::day(number)) -
         kOrigin;
}

void Scripts::at(Duration time) {
  now_ = kOrigin + time;
  if (GetParam() == Way::one_call) return;
  for (const std::string& name : record_names()) {
    const Instant ends{Duration(std::stol(redis({"PEXPIRETIME", name})[0]))};
    if (ends > Instant() && ends <= now_) redis({"DEL", name});
  }
}

Visit& Scripts::plan(Sent sent) {
  Visit& visit = visits_.emplace_back(config_, std::move(sent), chance_);
  if (visit.refusal) throw std::invalid_argument(std::string(visit.refusal->detail));
  visit.trial.start(visit.plan.checks(), GetParam() == Way::step_by_step);
  return visit;
}

Visit& Scripts::send(Sent sent) {
  Visit& visit = plan(std::move(sent));
  decide(visit, 0ms);
  return visit;
}

std::string Scripts::retry(Visit& visit, Duration waited) {
  visit.trial.try_again();
  decide(visit, waited);
  return visit.said;
}

void Scripts::decide(Visit& visit, Duration waited) {
  for (auto ops = visit.trial.next_ops(); !ops.empty(); ops = visit.trial.next_ops()) {
    if (GetParam() == Way::one_call) {
      run({ops});
    } else {
      for (std::size_t op = 0; op < ops.size(); ++op) run({ops.subspan(op, 1)});
    }
  }
  visit.verdict = visit.trial.verdict(waited);
  switch (visit.verdict.type) {
    case Verdict::Type::admit: visit.said = kOk; return;
    case Verdict::Type::wait: visit.said = "wait"; break;
    case Verdict::Type::replay: visit.said = "replay"; break;
    default:
      const Refusal refusal = visit.verdict.refusal(*visit.config);
      visit.said = refused(refusal.status, refusal.status == 503 ? std::nullopt : refusal.retry_after);
  }
  run({visit.trial.undo(visit.verdict)});
}

Answer Scripts::act(Action action, const Visit& visit) {
  Op op = visit.op();
  op.action = action;
  run({std::array{&op}});
  return op.answer;
}

std::string Scripts::shown(const std::string& query) {
  const Visit& visit = plan({"/?" + query});
  std::string text;
  JsonWriter json(text);
  visit.op().rule->kind->state(inspected_numbers(act(Action::inspect, visit)), json.begin_object());
  json.end_object();
  std::erase(text, '"');
  return text;
}

void Scripts::expect(std::initializer_list<Moment> timeline) {
  for (const Moment& moment : timeline) {
    at(moment.at);
    Visit& visit = send(moment.query);
    EXPECT_EQ(visit.said, moment.want) << "row " << &moment - timeline.begin() + 1 << ", at " << moment.at.count();
    if (visit.said == kOk) end(visit, moment.outcome);
  }
}

void Scripts::run(const std::vector<std::span<Op* const>>& requests) {
  ScriptCall call;
  for (const auto request : requests) {
    if (!request.empty()) call.add(request, now_ + gateway_skew_);
  }
  if (call.ops().empty()) return;
  const Decimal count(call.records().size());
  const ScriptCall::Clocks clocks = ScriptCall::clocks(deadline_, now_);
  std::vector<std::string_view> command{"EVALSHA", script_digest(!needs_room(call.ops()[0]->action)), count};
  command.insert(command.end(), call.records().begin(), call.records().end());
  command.emplace_back(clocks.data(), clocks.size());
  for (const std::string_view argument : call.arguments()) command.push_back(argument);
  try {
    call.read_reply(redis(command));
  } catch (const RedisError& error) {
    if (!contains(error.what(), "OOM")) throw;
    call.fail(Answer::Result::failed);
  }
}

std::vector<std::string> Scripts::record_names() {
  std::vector<std::string> names = redis({"KEYS", "*"});
  std::ranges::sort(names);
  return names;
}

Duration Scripts::expiry() {
  const std::vector<std::string> names = record_names();
  if (names.size() != 1) throw std::logic_error(concat(Decimal(names.size()), " records where one was expected"));
  return Instant(Duration(std::stol(redis({"PEXPIRETIME", names[0]})[0]))) - kOrigin;
}

INSTANTIATE_TEST_SUITE_P(Lua, Scripts, testing::Values(Way::one_call, Way::step_by_step),
                         [](const auto& way) { return way.param == Way::one_call ? "one_call" : "step_by_step"; });

}  // namespace stile::test
