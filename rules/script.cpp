#include "rules/script.hpp"

#include <bit>
#include <map>

#include "rules/embedded.hpp"
#include "rules/rule.hpp"

namespace stile {
namespace {

constexpr unsigned kRepeat = 4;
constexpr char kLastResult = 7;
constexpr std::size_t kFirstOwnArgument = 2;

template <class Number>
void append_bytes(std::string& out, Number number) {
  out.append(std::bit_cast<std::array<char, sizeof number>>(number).data(), sizeof number);
}

template <class Number>
Number take(std::string_view& packed) {
  Number number{};
  packed.remove_prefix(packed.copy(reinterpret_cast<char*>(&number), sizeof number));
  return number;
}

/// engine.lua has the format.
void take_answer(std::string_view& packed, std::span<const std::string> texts, Op& op) {
  Answer& answer = op.answer;
  const auto result = take<std::uint8_t>(packed);
  answer.result = static_cast<Answer::Result>(result & ~kRepeat);
  answer.is_repeat = (result & kRepeat) != 0;
  answer.is_taken = op.action == Action::admit && answer.result == Answer::Result::pass;
  answer.numbers = {};
  answer.text.clear();
  while (!packed.empty() && packed[0] > kLastResult) {
    switch (take<char>(packed)) {
      case 'n': answer.numbers = take<decltype(answer.numbers)>(packed); break;
      case 't': answer.text = texts[std::min<std::size_t>(take<std::uint16_t>(packed), texts.size() - 1)]; break;
      case 'u': answer.is_taken = false; break;
      default: answer.numbers[0] = 1;
    }
  }
}

double milliseconds(Instant instant) { return static_cast<double>(instant.time_since_epoch().count()); }

/// Lua has no constants, and a local in their place would cost every call an upvalue.
std::string with_constants(std::string_view source) {
  const auto number = [](auto value) { return std::to_string(static_cast<int>(value)); };
  using enum Action;
  using enum Answer::Result;
  const std::map<std::string_view, std::string> constants{{"PASS", number(pass)},
                                                          {"REFUSE", number(refuse)},
                                                          {"WAIT", number(wait)},
                                                          {"FAILED", number(failed)},
                                                          {"REPEAT", number(kRepeat)},
                                                          {"ADMIT", number(admit)},
                                                          {"PEEK", number(peek)},
                                                          {"INSPECT", number(inspect)},
                                                          {"FORGET", number(forget)},
                                                          {"MARK", number(mark)},
                                                          {"RENEW", number(renew)},
                                                          {"UNDELIVERED", number(settle_undelivered)},
                                                          {"SUCCESS", number(settle_success)},
                                                          {"FAILURE", number(settle_failure)},
                                                          {"UNKNOWN", number(settle_unknown)},
                                                          {"REPEAT_STEP", number(Step::repeats)},
                                                          {"LIMITS_STEP", number(Step::limits)},
                                                          {"NO_STEP", "99"},
                                                          {"FOREVER", "1e999"},
                                                          {"KEPT", "true"}};
  constexpr std::string_view kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_";
  std::string filled;
  while (!source.empty()) {
    const std::string_view other = source.substr(0, source.find_first_of(kCapitals));
    source.remove_prefix(other.size());
    const std::string_view word = source.substr(0, source.find_first_not_of(kCapitals));
    source.remove_prefix(word.size());
    const auto constant = constants.find(word);
    append(filled, other, constant == constants.end() ? word : constant->second);
  }
  return filled;
}

}  // namespace

std::string script_source(bool runs_when_full) {
  std::string source = runs_when_full ? "#!lua flags=allow-oom\n" : "#!lua\n";
  source +=
      "local pack, unpack_from, sub, byte = struct.pack, struct.unpack, string.sub, string.byte\n"
      "local now\n"
      // One function for all modules, since Redis runs this text anew for every call.
      "local function use(module, action, ...)\n";
  std::string_view engine;
  for (const auto& [name, content] : lua_files()) {
    if (name == "engine.lua") {
      engine = content;
    } else {
      append(source, "if module == '", before(name, '.'), "' then\n", content, "end\n");
    }
  }
  return with_constants(concat(source, "end\n", engine));
}

ScriptCall::Clocks ScriptCall::clocks(Instant deadline, Instant test_now) {
  return std::bit_cast<Clocks>(std::array{milliseconds(deadline), milliseconds(test_now)});
}

void ScriptCall::clear() {
  ops_.clear();
  records_.clear();
  hashes_.clear();
  jobs_.clear();
  program_.clear();
  settings_.clear();
  arguments_.resize(kFirstOwnArgument);
}

void ScriptCall::add(std::span<Op* const> request, Instant now) {
  for (Op* op : request) {
    const bool goes_on = op->action <= Action::peek && op != request.back();
    append_bytes(program_, static_cast<std::int16_t>(number_of({op->rule, op->action}, now) * (goes_on ? -1 : 1)));
    append_bytes(program_, static_cast<std::int16_t>(number_of(op->record)));
    if (!op->argument.empty()) {
      arguments_.resize(kFirstOwnArgument + ops_.size());
      arguments_.emplace_back(op->argument);
    }
    ops_.push_back(op);
  }
}

long ScriptCall::number_of(std::string_view record) {
  // A call is short, and libc searches wide characters many at a time, so this is quicker than a hash table.
  const auto hash = static_cast<wchar_t>(TextHash()(record));
  for (std::size_t at = hashes_.find(hash); at != npos; at = hashes_.find(hash, at + 1)) {
    if (records_[at] == record) return static_cast<long>(at + 1);
  }
  hashes_.push_back(hash);
  records_.push_back(record);
  return std::ssize(records_);
}

long ScriptCall::number_of(const Job& job, Instant now) {
  const auto found = std::ranges::find(jobs_, job);
  if (found != jobs_.end()) return found - jobs_.begin() + 1;
  const Rule& rule = *job.first;
  const Kind& kind = *rule.kind;
  numbers_.clear();
  kind.write_settings(numbers_, now);
  settings_.append(rule.type->name).push_back('\0');
  const bool survives_a_guards_refusal = kind.step == Step::limits && !kind.settles(Outcome::failure);
  for (const int number : {static_cast<int>(job.second), static_cast<int>(kind.step), rule.is_shadow ? 1 : 0,
                           survives_a_guards_refusal ? 1 : 0, static_cast<int>(numbers_.size())}) {
    append_bytes(settings_, static_cast<std::uint8_t>(number));
  }
  for (const double number : numbers_) append_bytes(settings_, number);
  jobs_.push_back(job);
  return std::ssize(jobs_);
}

std::span<const std::string_view> ScriptCall::arguments() {
  arguments_[0] = settings_;
  arguments_[1] = program_;
  return arguments_;
}

void ScriptCall::read_reply(std::span<const std::string> reply) {
  if (reply.empty()) return fail(Answer::Result::failed);
  std::string_view packed = reply[0];
  const Instant at{to_duration(take<double>(packed))};
  for (Op* op : ops_) {
    if (packed.empty()) return fail(Answer::Result::failed);
    take_answer(packed, reply, *op);
    op->answer.at = at;
  }
}

void ScriptCall::fail(Answer::Result result) {
  for (Op* op : ops_) op->answer = {.result = result, .text = {}, .at = {}};
}

std::vector<double> inspected_numbers(const Answer& answer) {
  std::vector<double> numbers;
  for (std::string_view packed = answer.text; packed.size() >= sizeof(double);) numbers.push_back(take<double>(packed));
  return numbers;
}

void write_settlement(Op& op, Instant admitted_at, std::string_view admit_argument, std::string_view extra) {
  op.argument.clear();
  append_bytes(op.argument, milliseconds(admitted_at));
  append(op.argument, admit_argument, extra);
}

}  // namespace stile
