#include "rules/keys/key_reader.hpp"

#include "rules/keys/phone.hpp"
#include "rules/request/fingerprint.hpp"
#include "rules/text/percent.hpp"

namespace stile {
namespace {

// Normalising can be slow, and no honest client spells one value in this many ways.
constexpr int kMostSpellings = 8;
constexpr std::size_t kLongestValue = 64 << 10;

void read_headers(const Request& request, Reading& reading) {
  const auto& names = reading.value.key->names;
  for (std::size_t name = 0; name < names.size(); ++name) {
    if (iequals(names[name].written(), "Host")) reading.add({name, lowered(host_name(request.host)), false, {}});
  }
  for (const Header& header : request.headers) {
    for (std::size_t name = 0; name < names.size(); ++name) {
      if (is_header_named(header.name, names[name].written())) reading.add({name, header.value, false, {}});
    }
  }
}

void read_cookies(std::string_view line, Reading& reading) {
  const auto& names = reading.value.key->names;
  std::string decoded;
  FormName cookie;
  while (!line.empty()) {
    std::string_view pair = take_until(line, ';');
    decoded.clear();
    percent_decode(take_until(pair, '='), Plus::kept, decoded);
    cookie.read(decoded);
    for (std::size_t name = 0; name < names.size(); ++name) {
      const Relation relation = names[name].relation_to(cookie);
      if (relation == Relation::none) continue;
      // PHP and Express unquote and decode a cookie, so neither spelling may pass for a new one.
      decoded.clear();
      percent_decode(unquoted(trim(pair)), Plus::kept, decoded);
      reading.add({name, decoded, false, relation == Relation::nested ? "is ambiguous: it is an array" : ""});
    }
  }
}

void read_calling_code(const Request& request, const Body& body, Reading& phone) {
  const std::array<const ParamName*, 1> names{&*phone.value.key->country_param};
  std::optional<std::string> found;
  find_params(names, request.query, body, [&](const Sighting& sighting) {
    std::string code;
    const bool is_readable = trim(sighting.value).empty() || phone_digits(sighting.value, code);
    code.erase(0, code.find_first_not_of("+0"));
    if (!sighting.problem.empty() || !is_readable || sighting.is_inexact_number || found.value_or(code) != code) {
      phone.add({0, {}, false, concat("cannot be read: '", names[0]->written(), "' is not one calling code")});
    }
    found = code;
  });
  if (found && !found->empty()) phone.set_calling_code("+" + *found);
}

}  // namespace

void Reading::reset(const Key& key) {
  value.reset(key);
  other_.reset(key);
  calling_code_.clear();
  spellings_ = 0;
  empty_names_ = filled_names_ = 0;
}

void Reading::spoil(std::string_view problem) {
  value.problem = problem;
  value.text.clear();
}

void Reading::add(const Sighting& sighting) {
  constexpr std::string_view kRepeated = "is ambiguous: it is given with different values";
  if (!value.problem.empty()) return;
  if (!sighting.problem.empty()) return spoil(sighting.problem);
  if (sighting.value.size() > kLongestValue) return spoil("is invalid: it is over 64 KiB long");
  if (sighting.is_inexact_number && value.key->form != Form::number) {
    return spoil("is ambiguous: it is a number with a fraction or an exponent");
  }
  if (spellings_ == 0 || sighting.value != last_written_) {
    if (++spellings_ > kMostSpellings) return spoil(kRepeated);
    last_written_ = sighting.value;
    normalise(sighting.value, other_, calling_code_);
  }
  if (!other_.problem.empty()) return spoil(other_.problem);
  (other_.text.empty() ? empty_names_ : filled_names_) |= 1U << sighting.name;
  const bool differs = !value.text.empty() && !other_.text.empty() && value.text != other_.text;
  if (differs || (empty_names_ & filled_names_) != 0) return spoil(kRepeated);
  if (value.text.empty()) value = other_;
}

const Value& KeyReader::want(const Key& key) {
  for (const Reading* reading : readings_.items()) {
    if (reading->value.key == &key) return reading->value;
  }
  return add(key).value;
}

Reading& KeyReader::add(const Key& key) {
  Reading& reading = readings_.add();
  reading.reset(key);
  return reading;
}

const Value& KeyReader::stand_in(const Key& key, const Address& client) {
  Value& value = add(key).value;
  value.set_address(client);
  value.is_stand_in = true;
  return value;
}

void KeyReader::read(const Request& request, const Body& body) {
  for (Reading* reading : readings_.items()) {
    const Key& key = *reading->value.key;
    if (key.source == Source::ip) reading->value.set_address(request.client);
    if (key.source == Source::request) append_digest(reading->value.text, fingerprint(request, body, key.names));
    if (key.source == Source::header) read_headers(request, *reading);
    if (key.country_param) read_calling_code(request, body, *reading);
    if (key.source != Source::cookie) continue;
    for (const Header& header : request.headers) {
      if (iequals(header.name, "Cookie")) read_cookies(header.value, *reading);
    }
  }
  read_params(request, body);
}

void KeyReader::read_params(const Request& request, const Body& body) {
  names_.clear();
  owners_.clear();
  for (Reading* reading : readings_.items()) {
    const Key& key = *reading->value.key;
    for (std::size_t name = 0; key.source == Source::param && name < key.names.size(); ++name) {
      names_.push_back(&key.names[name]);
      owners_.emplace_back(reading, name);
    }
  }
  if (names_.empty()) return;
  find_params(names_, request.query, body, [&](Sighting sighting) {
    const auto [reading, name] = owners_[sighting.name];
    sighting.name = name;
    reading->add(sighting);
  });
}

}  // namespace stile
