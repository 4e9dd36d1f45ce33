// One libFuzzer target for each parser, chosen by STILE_FUZZ_PARSER. Each checks what must hold for any input.
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <iostream>

#include "rules/config/units.hpp"
#include "rules/keys/phone.hpp"
#include "rules/keys/phone_shortcut.hpp"
#include "rules/request/multipart.hpp"
#include "rules/text/mask.hpp"
#include "rules/text/unicode.hpp"
#include "tests/unit/samples.hpp"

namespace stile::test {
namespace {

void require(bool holds, const char* promise) {
  if (holds) return;
  std::cerr << "does not hold: " << promise << '\n';
  std::abort();
}

/// What the only rule of `config` counts the request as; nothing if it is refused or does not match.
std::optional<std::string> counted_as(const std::shared_ptr<const Config>& config, Sent sent) {
  SeededChance chance;
  const Planned planned(config, std::move(sent), chance);
  return planned.plan.checks().empty() ? std::nullopt : std::optional(planned.plan.checks()[0]->key()[0]->text);
}

/// Whatever else a request holds, a value that it plainly gives is counted, or the request is refused.
void require_plain_value_wins(Sent sent) {
  static const auto config = config_of("keys: {k: {param: [user, a.b]}}\nrules: {r: {key: k, quota: 1 per 1s}}");
  require(counted_as(config, std::move(sent)).value_or("plain") == "plain", "no other value is counted");
}

std::optional<std::string> fingerprint_of(const std::string& type, const std::string& body) {
  static const auto config = config_of("keys: {k: {request: {ignore: user}}}\nrules: {r: {key: k, quota: 1 per 1s}}");
  return counted_as(config, {"/", "Content-Type: " + type, body});
}

void fuzz_path(const std::string& input) {
  static const auto config = config_of("rules: {r: {path: [/sms/send, '/a/{any}/b'], key: ip, quota: 1 per 1s}}");
  const auto matches = [](const std::string& path) { return counted_as(config, {path}).has_value(); };
  const std::string path = concat("/", before(input, '?'));
  require(matches("/sms/send" + path), "nothing below a path leads out of its rule");
  require(matches(path) == matches(uppered(path)), "letter case does not matter");
  require(!matches(path) || matches(path + "/"), "a trailing slash does not matter");
  const std::string_view segment = before(std::string_view(path).substr(1), '/');
  require(segment.empty() || matches(concat("/a/", segment, "/b")), "any segment fills a placeholder");
  std::string logged;
  append_masked_path(logged, path);
  require(is_ascii(logged) && std::ranges::none_of(logged, is_blank) && !contains(logged, '@'), "a log is safe");
}

void fuzz_form(const std::string& input) {
  const std::string type = "application/x-www-form-urlencoded";
  require_plain_value_wins({"/?" + input + "&user=plain"});
  require_plain_value_wins({"/", "Content-Type: " + type, "user=plain&" + input});
  require(fingerprint_of(type, "x&user=1&" + input) == fingerprint_of(type, "x&" + input + "&user=2"),
          "an ignored field does not change the fingerprint");
}

void fuzz_multipart(const std::string& input) {
  std::string_view body = input;
  const std::string type = concat("multipart/form-data", take_until(body, '\n'));
  require_plain_value_wins({"/?user=plain", "Content-Type: " + type, std::string(body)});
  const auto params = HeaderParams::parse(type);
  std::vector<std::string_view> contents;
  if (!params || !read_multipart(body, *params, [&](const Part& part) { contents.push_back(part.content); })) return;

  const std::string delimiter = "--" + *params->find("boundary");
  body.remove_prefix(body.find(delimiter) + delimiter.size());
  for (const std::string_view content : contents) {
    const std::string_view part = body.substr(0, body.find("\r\n" + delimiter));
    require(part.substr(part.find("\r\n\r\n") + 4) == content, "a plain split finds the same content");
    body.remove_prefix(part.size() + 2 + delimiter.size());
  }
  require(trim(body) == "--", "a plain split finds no further part");
}

/// RapidJSON shares no code with simdjson.
struct SecondOpinion : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, SecondOpinion> {
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {  // NOLINT(readability-identifier-naming)
    texts.emplace_back(text, size);
    return true;
  }
  // NOLINTNEXTLINE(readability-identifier-naming)
  static bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) { return is_utf8({text, size}); }
  std::vector<std::string> texts;
};

void fuzz_json(const std::string& input) {
  require_plain_value_wins({"/?user=plain", "Content-Type: application/json", input});
  std::vector<std::string> texts;
  bool has_broken_string = false;
  const JsonResult result = read_json(input, [&](const JsonValue& value) {
    has_broken_string |= value.type == JsonType::broken_string;
    if (value.type == JsonType::string || value.type == JsonType::number) texts.emplace_back(value.text);
  });
  if (result == JsonResult::valid) {
    require(fingerprint_of("text/json", input) == fingerprint_of("text/json", input + " \n"), "spacing is ignored");
  }
  const std::string_view text = without_bom(input);
  rapidjson::MemoryStream stream(text.data(), text.size());
  SecondOpinion second;
  constexpr unsigned kFlags = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseIterativeFlag;
  const rapidjson::ParseErrorCode error = rapidjson::Reader().Parse<kFlags>(stream, second).Code();
  if (has_broken_string || result == JsonResult::too_deep || error == rapidjson::kParseErrorNumberTooBig) return;
  const bool is_valid = error == rapidjson::kParseErrorNone && is_utf8(text) && !contains(text, '\0');
  require(is_valid == (result == JsonResult::valid), "two parsers agree on what is JSON");
  require(!is_valid || texts == second.texts, "two parsers read the same values");
}

void fuzz_forwarding(const std::string& input) {
  const Address proxy = Address::parse("10.0.0.1").value();
  for (const std::string_view name : {"X-Forwarded-For", "Forwarded"}) {
    const Forwarding forwarding{{Network::parse("10.0.0.0/8").value()}, std::string(name)};
    const std::string extended = input + (name == "Forwarded" ? ", for=192.0.2.1" : ", 192.0.2.1");
    require(forwarding.client_behind(proxy, std::array{Header{name, extended}}) == Address::parse("192.0.2.1"),
            "nothing that a client writes outranks what its proxy adds");
    const Address client = forwarding.client_behind(proxy, std::array{Header{name, input}});
    std::string text;
    client.append_to(text);
    require(Address::parse(text) == client, "an address survives being written");
  }
  const auto network = Network::parse(input);
  require(!network || network->contains(network->base), "a network holds its first address");
}

void fuzz_units(const std::string& input) {
  const auto span = parse_duration(input);
  require(!span || (*span >= 0ms && parse_duration(in_words(*span)) == span), "a duration survives being put in words");
  const auto size = parse_size(input);
  require(!size || parse_size(Decimal(*size)) == size, "a size survives being written in bytes");
  if (const auto allowance = Allowance::parse(input)) {
    const Allowance again = Allowance::parse(allowance->in_words()).value_or(Allowance{});
    require(again.count == allowance->count && again.span == allowance->span, "so does an allowance");
  }
}

void fuzz_values(const std::string& input) {
  Key key;
  key.region = "CN";
  for (const Form form : {Form::text, Form::email, Form::mailbox, Form::number, Form::ip}) {
    key.form = form;
    Value once;
    Value twice;
    once.reset(key);
    twice.reset(key);
    normalise(input, once);
    normalise(once.text, twice);
    require(twice.text == once.text,
            "a normal form is its own normal form, so that `import` takes what `export` gives");
  }
  std::string digits;
  if (!phone_digits(input, digits)) return;
  for (const std::string region : {"CN", "US", "DE", "IT", "AR", "BR", "RU"}) {
    std::string quick;
    std::string full;
    if (!to_e164_by_shortcut(digits, region, quick)) continue;
    require(to_e164_by_library(digits, region, full) && quick == full, "the shortcut agrees with libphonenumber");
  }
}

void fuzz_config(const std::string& input) {
  const Loaded loaded = load_config(input, {"/", [](const std::string& name) { return name; }});
  require(loaded.findings.errors.empty() == (loaded.config != nullptr), "a file gives either errors or rules");
  for (const auto& [line, message] : loaded.findings.errors) {
    require(line >= 1 && line <= std::ranges::count(input, '\n') + 1, "an error points into the file");
    require(std::ranges::none_of(message, is_control), "an error is one line");
  }
  if (!loaded.config) return;
  SeededChance chance;
  for (const Rule& rule : loaded.config->rules) {
    require(rule.sentence().ends_with('.'), "every rule has its sentence");
    const Planned planned(loaded.config, {rule.scope.paths[0].written + "?phone=13800138000"}, chance);
  }
}

auto chosen_fuzzer() {
  static const std::map<std::string, void (*)(const std::string&)> fuzzers{{"path", fuzz_path},
                                                                           {"form", fuzz_form},
                                                                           {"multipart", fuzz_multipart},
                                                                           {"json", fuzz_json},
                                                                           {"forwarding", fuzz_forwarding},
                                                                           {"units", fuzz_units},
                                                                           {"values", fuzz_values},
                                                                           {"config", fuzz_config}};
  const char* name = std::getenv("STILE_FUZZ_PARSER");  // NOLINT(concurrency-mt-unsafe)
  require(name != nullptr && fuzzers.contains(name), "STILE_FUZZ_PARSER names a parser");
  return fuzzers.at(name);
}

}  // namespace
}  // namespace stile::test

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const auto fuzz = stile::test::chosen_fuzzer();
  fuzz({data, size});
  return 0;
}
