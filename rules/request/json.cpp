#include "rules/request/json.hpp"

#include <simdjson.h>

#include <vector>

#include "rules/text/ascii.hpp"

namespace stile {
namespace {

namespace ondemand = simdjson::ondemand;

// A parser keeps several times the size of its largest document, so only small ones share the thread's.
constexpr std::size_t kLargestSharedDocument = 256 << 10;

/// On-Demand checks only what is asked of it, so the walk asks for everything.
class Walk {
 public:
  JsonResult run(std::string_view text, FunctionRef<void(const JsonValue&)> visit) {
    // Inside an array, a scalar document needs no code of its own.
    padded_.reserve(text.size() + 2 + simdjson::SIMDJSON_PADDING);
    padded_.assign(1, '[').append(text).append("]");
    path_.clear();
    too_deep_ = false;
    ondemand::document document;
    ondemand::array wrapper;
    if (failed(parser_.iterate(padded_.data(), padded_.size(), padded_.capacity()).get(document)) ||
        failed(document.get_array().get(wrapper))) {
      return JsonResult::invalid;
    }
    int count = 0;
    for (auto element : wrapper) {
      if (++count > 1 || !walk(element, visit)) return too_deep_ ? JsonResult::too_deep : JsonResult::invalid;
    }
    const bool is_at_end = failed(document.current_location().error());
    return count == 1 && is_at_end ? JsonResult::valid : JsonResult::invalid;
  }

 private:
  using Value = simdjson::simdjson_result<ondemand::value>;
  using Visit = FunctionRef<void(const JsonValue&)>;

  static bool failed(simdjson::error_code error) { return error != simdjson::SUCCESS; }

  bool walk(Value value, Visit visit) {
    ondemand::json_type type{};
    if (failed(value.type().get(type))) return false;
    if (type == ondemand::json_type::object) return walk_object(value, visit);
    if (type == ondemand::json_type::array) return walk_array(value, visit);
    std::string_view token = value.raw_json_token().value_unsafe();
    token = token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
    if (type == ondemand::json_type::string) {
      // Half an emoji in a comment must not spoil the document.
      std::string_view text;
      const bool is_broken = failed(value.get_string().get(text));
      visit({path_, is_broken ? JsonType::broken_string : JsonType::string, is_broken ? token : text});
      return true;
    }
    const bool is_boolean = token == "true" || token == "false";
    if (!is_boolean && token != "null" && !is_json_number(token)) return false;
    visit({path_, is_boolean ? JsonType::boolean : token == "null" ? JsonType::null : JsonType::number, token});
    return true;
  }

  bool enter(JsonType type, Visit visit) {
    visit({path_, type, {}});
    path_.emplace_back();
    too_deep_ = path_.size() > kDeepestJson;
    return !too_deep_;
  }

  bool walk_object(Value& value, Visit visit) {
    ondemand::object object;
    if (failed(value.get_object().get(object)) || !enter(JsonType::object, visit)) return false;
    for (auto field : object) {
      if (failed(field.unescaped_key().get(path_.back().key)) || !walk(field.value(), visit)) return false;
    }
    path_.pop_back();
    return true;
  }

  bool walk_array(Value& value, Visit visit) {
    ondemand::array array;
    if (failed(value.get_array().get(array)) || !enter(JsonType::array, visit)) return false;
    for (auto element : array) {
      ++path_.back().index;
      if (!walk(element, visit)) return false;
    }
    path_.pop_back();
    return true;
  }

  ondemand::parser parser_;
  std::string padded_;
  std::vector<JsonStep> path_;
  bool too_deep_ = false;
};

}  // namespace

JsonResult read_json(std::string_view text, FunctionRef<void(const JsonValue&)> visit) {
  text = without_bom(text);
  if (text.size() > kLargestSharedDocument) return Walk().run(text, visit);
  thread_local Walk shared;
  return shared.run(text, visit);
}

bool is_json_number(std::string_view text) {
  const auto skip = [&](std::string_view one_of) {
    const bool found = !text.empty() && contains(one_of, text.front());
    text.remove_prefix(found ? 1 : 0);
    return found;
  };
  const auto skip_digits = [&] {
    const std::size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
    text.remove_prefix(count);
    return count > 0;
  };
  skip("-");
  if (!skip("0") && !skip_digits()) return false;
  if (skip(".") && !skip_digits()) return false;
  if (skip("eE")) {
    skip("+-");
    if (!skip_digits()) return false;
  }
  return text.empty();
}

}  // namespace stile
