#include "rules/keys/record_name.hpp"

#include "rules/text/digest.hpp"
#include "rules/text/mask.hpp"
#include "rules/text/percent.hpp"

namespace stile {
namespace {

// Leaves out the separator, the two marks below, Cluster's braces and SCAN's wildcards.
constexpr ByteSet kPlain = ByteSet::alphanumeric_and("+-.@_");
constexpr char kHashed = '#';
constexpr char kStandIn = '~';
constexpr std::size_t kLongestPlain = 128;

}  // namespace

void append_stored(std::string& out, const Value& value) {
  if (value.is_stand_in) {
    out += kStandIn;
  } else if (value.key->is_secret() || value.text.size() > kLongestPlain) {
    out += kHashed;
    return append_digest(out, digest_of({value.text}));
  }
  percent_encode(value.text, kPlain, out);
}

void append_stored(std::string& out, std::span<const Value* const> values) {
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (at > 0) out += ':';
    append_stored(out, *values[at]);
  }
}

std::optional<std::string> plain_value(std::string_view stored) {
  if (stored.starts_with(kHashed) || stored.starts_with(kStandIn) || contains(stored, ':')) return std::nullopt;
  std::string value;
  percent_decode(stored, Plus::kept, value);
  return value;
}

bool is_stored_form(std::string_view stored, std::size_t values) {
  return static_cast<std::size_t>(std::ranges::count(stored, ':')) + 1 == values &&
         std::ranges::all_of(stored, [](char c) { return kPlain.has(c) || contains("%:#~", c); });
}

std::string masked(std::span<const Value* const> values) {
  std::string out;
  for (const Value* value : values) {
    if (!out.empty()) out += ' ';
    if (value->key->is_secret() && !value->is_stand_in) {
      constexpr std::size_t kShownOfHash = 7;
      const std::size_t start = out.size();
      append_stored(out, *value);
      out.resize(start + kShownOfHash);
    } else {
      const Form form = value->key->form;
      const bool is_email = form == Form::email || form == Form::mailbox;
      out += form == Form::ip || value->is_stand_in ? value->text : masked(value->text, is_email);
    }
  }
  return out;
}

}  // namespace stile
