#include "rules/script.hpp"

#include <bit>

#include "rules/embedded.hpp"
#include "rules/rule.hpp"

namespace stile {
namespace {

// The parts of an answer's first number.
constexpr unsigned kResultBits = 3;
constexpr unsigned kRepeat = 4;
constexpr unsigned kTaken = 8;
constexpr unsigned kHasText = 16;

constexpr std::size_t kFirstOwnArgument = 2;

template <class Number>
void append_bytes(std::string& out, Number number) {
  out.append(std::bit_cast<std::array<char, sizeof number>>(number).data(), sizeof number);
}

double take_double(std::string_view& packed) {
  double number = 0;
  std::memcpy(&number, packed.data(), sizeof number);
  packed.remove_prefix(sizeof number);
  return number;
}

double milliseconds(Instant instant) { return static_cast<double>(instant.time_since_epoch().count()); }

}  // namespace

std::string script_source(bool runs_when_full) {
  std::string source = runs_when_full ? "#!lua flags=allow-oom\n" : "#!lua\n";
  source +=
      "local PASS, REFUSE, WAIT, FAILED, REPEAT = 0, 1, 2, 3, 4\n"
      "local UNDELIVERED, SUCCESS, FAILURE, UNKNOWN = 7, 8, 9, 10\n"
      "local pack, unpack_from, sub, byte = struct.pack, struct.unpack, string.sub, string.byte\n"
      "local now\n"
      // One function for all modules, since Redis runs this text anew for every call.
      "local function use(module, ...)\n";
  std::string_view engine;
  for (const auto& [name, content] : lua_files()) {
    if (name == "engine.lua") {
      engine = content;
    } else {
      append(source, "if module == '", before(name, '.'), "' then\n", content, "end\n");
    }
  }
  return concat(source, "end\n", engine);
}

ScriptCall::Clocks ScriptCall::clocks(Instant deadline, Instant test_now) {
  return std::bit_cast<Clocks>(std::array{milliseconds(deadline), milliseconds(test_now)});
}

void ScriptCall::clear() {
  ops_.clear();
  rules_.clear();
  program_.clear();
  settings_.clear();
  arguments_.resize(kFirstOwnArgument);
}

void ScriptCall::push(std::size_t number) { append_bytes(program_, static_cast<std::uint16_t>(number)); }

void ScriptCall::add(std::span<Op* const> request, Instant now) {
  const bool is_joint = request.front()->action == Action::admit || request.front()->action == Action::peek;
  for (Op* op : request) {
    if (!is_joint || op == request.front()) {
      push(static_cast<std::size_t>(op->action));
      push(is_joint ? request.size() : 1);
    }
    push(number_of(*op->rule, now));
    if (!op->argument.empty()) arguments_.emplace_back(op->argument);
    push(op->argument.empty() ? 0 : arguments_.size() + 1);
    ops_.push_back(op);
  }
}

std::size_t ScriptCall::number_of(const Rule& rule, Instant now) {
  const auto found = std::ranges::find(rules_, &rule);
  if (found != rules_.end()) return found - rules_.begin() + 1;
  const Kind& kind = *rule.kind;
  numbers_.clear();
  kind.write_settings(numbers_, now);
  settings_.append(rule.type->name).push_back('\0');
  const bool survives_a_guards_refusal = kind.step == Step::limits && !kind.settles(Outcome::failure);
  for (const int number : {static_cast<int>(kind.step), rule.is_shadow ? 1 : 0, survives_a_guards_refusal ? 1 : 0,
                           static_cast<int>(numbers_.size())}) {
    append_bytes(settings_, static_cast<std::uint8_t>(number));
  }
  for (const double number : numbers_) append_bytes(settings_, number);
  rules_.push_back(&rule);
  return rules_.size();
}

std::span<const std::string_view> ScriptCall::arguments() {
  arguments_[0] = program_;
  arguments_[1] = settings_;
  return arguments_;
}

void ScriptCall::read_reply(std::span<const std::string> reply) {
  if (reply.empty() || reply[0].size() != (1 + 4 * ops_.size()) * sizeof(double)) return fail(Answer::Result::failed);
  std::string_view packed = reply[0];
  const Instant at{Duration(static_cast<long>(take_double(packed)))};
  std::size_t next_text = 1;
  for (Op* op : ops_) {
    Answer& answer = op->answer;
    const auto code = static_cast<unsigned>(take_double(packed));
    answer.result = static_cast<Answer::Result>(code & kResultBits);
    answer.is_repeat = (code & kRepeat) != 0;
    answer.is_taken = (code & kTaken) != 0;
    for (double& number : answer.numbers) number = take_double(packed);
    answer.text.clear();
    if ((code & kHasText) != 0 && next_text < reply.size()) answer.text = reply[next_text++];
    answer.at = at;
  }
}

void ScriptCall::fail(Answer::Result result) {
  for (Op* op : ops_) op->answer = {.result = result, .text = {}, .at = {}};
}

std::vector<double> inspected_numbers(const Answer& answer) {
  std::vector<double> numbers;
  for (std::string_view packed = answer.text; packed.size() >= sizeof(double);) numbers.push_back(take_double(packed));
  return numbers;
}

void write_settlement(Op& op, Instant admitted_at, std::string_view admit_argument, std::string_view extra) {
  op.argument.clear();
  append_bytes(op.argument, milliseconds(admitted_at));
  append(op.argument, admit_argument, extra);
}

}  // namespace stile
