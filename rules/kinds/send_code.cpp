#include "rules/config/readers.hpp"
#include "rules/kinds/code.hpp"
#include "rules/text/digest.hpp"
#include "rules/text/fill.hpp"
#include "rules/text/json_writer.hpp"
#include "rules/text/percent.hpp"

namespace stile {
namespace {

class SendCode : public CodeKind {
 public:
  explicit SendCode(RuleSource& source) : CodeKind(source) {
    step = Step::sending_codes;
    lease = 30s;
    Section section(source.section["send_code"], "send_code");
    digits_ = section["digits"].whole(4, 12, digits_);
    valid = section["valid"].duration(valid);
    tries = section["tries"].whole(1, 1000, tries);
    const Setting deliver = section.required("deliver");
    if (deliver.is(Node::Type::map)) {
      read_provider(deliver);
    } else {
      delivery_ = deliver.choice({"app", "console"}, Delivery::app);
    }
    if (deliver.is_word("app") && source.rule.accept)
      deliver.error("with 'accept' the app is not asked, so it cannot deliver the code");
    if (delivery_ == Delivery::console) {
      deliver.findings().warnings.push_back(
          {deliver.line(), "'deliver: console' writes codes to the log: for development only"});
    }
    section.finish();
  }

  void link(const Config& config, Rule& rule, Findings& findings) override {
    const auto bounds_sends = [&](const Rule& quota) {
      return quota.kind && quota.kind->reports_quota && !quota.kind->settles(Outcome::success) && !quota.is_shadow &&
             !quota.allows_if_store_down && std::ranges::is_permutation(quota.key, rule.key) &&
             quota.scope.covers(rule.scope) && is_no_narrower(quota.when, rule.when) &&
             is_no_narrower(quota.unless, rule.unless);
    };
    if (std::ranges::none_of(config.rules, bounds_sends)) {
      findings.errors.push_back(
          {rule.line, concat("rule '", rule.name,
                             "' could send without end: add a 'quota' rule with the "
                             "same 'path' and 'key' that covers all its requests, counts successes, "
                             "and has neither 'mode: shadow' nor 'if_store_down: allow'")});
    }
  }

  [[nodiscard]] std::string describe(std::string_view whom) const override {
    return concat("makes a code of ", Decimal(digits_), " digits ", whom, ", valid for ", in_words(valid), " and ",
                  Decimal(tries), " wrong guesses, delivered by ",
                  delivery_ == Delivery::app       ? "the app"
                  : delivery_ == Delivery::console ? "the log"
                                                   : url_.origin());
  }

  void write_argument(Values /*inputs*/, Chance& chance, std::string& argument) const override {
    chance.append_token(argument);
    for (long digit = 0; digit < digits_; ++digit) argument += static_cast<char>('0' + chance.below(10));
    argument += ':';
  }

  void add_effects(const Rule& rule, Values key, const Answer& answer, Effects& effects) const override {
    const std::string& code = answer.text;
    const std::string& to = recipient(key);
    if (delivery_ == Delivery::app) {
      append_header(effects.app_headers, "Stile-Code", code);
      append_header(effects.app_headers, "Stile-To", printable(to));
    } else if (delivery_ == Delivery::console) {
      effects.callouts.push_back({&rule, {}, concat("code ", code, " for ", printable(to))});
    } else {
      Callout& callout = effects.callouts.emplace_back(Callout{&rule, {}, {}});
      fill(headers_, {{"{code}", code}, {"{to}", printable(to)}}, callout.headers);
      fill(body_, {{"{code}", code}, {"{to}", escaped(to)}}, callout.body);
    }
  }

 private:
  enum class Delivery { app, console, json, form };

  static bool is_no_narrower(const std::vector<Condition>& quota, const std::vector<Condition>& sender) {
    return quota.empty() || std::ranges::equal(quota, sender, [](const Condition& a, const Condition& b) {
             return &a.key() == &b.key() && a.written() == b.written();
           });
  }

  void read_provider(const Setting& setting) {
    Section section(setting, "deliver");
    const Setting url = section.required("url");
    const auto parsed = Url::parse(url.text("http://unset"));
    if (!parsed || !lists("http,https", parsed->scheme)) url.error("'url' must be an http:// or https:// URL");
    url_ = parsed.value_or(Url{});
    calls_out = &url_;
    if (contains(url_.target, '{'))
      url.error("{code} and {to} belong in 'json' or 'form', not in the URL, which servers log");
    headers_ = read_header_lines(section["headers"]);
    if (!url_.username.empty())
      append_header(headers_, "Authorization", "Basic " + base64(url_.username + ":" + url_.password));

    const Setting json = section["json"];
    const Setting form = section["form"];
    delivery_ = json ? Delivery::json : Delivery::form;
    append_header(headers_, "Content-Type", json ? "application/json" : "application/x-www-form-urlencoded");
    if (json.is(Node::Type::map) || json.is(Node::Type::list)) body_ = read_json_text(json);
    for (const Setting& field : form.members()) add_form_field(field);
    if (static_cast<bool>(json) == static_cast<bool>(form) || !contains(body_, "{code}")) {
      setting.error("a provider takes either 'json' or 'form': a mapping with {code} in it");
    }
    section.finish();
  }

  void add_form_field(const Setting& field) {
    if (!body_.empty()) body_ += '&';
    percent_encode(field.name(), kUnreserved, body_);
    body_ += '=';
    const std::string text = field.text();
    for (std::string_view rest = text; !rest.empty();) {
      const std::size_t blank = rest.starts_with("{code}") ? 6 : rest.starts_with("{to}") ? 4 : 0;
      body_ += rest.substr(0, blank);
      if (blank == 0) percent_encode(rest.substr(0, 1), kUnreserved, body_);
      rest.remove_prefix(std::max<std::size_t>(blank, 1));
    }
  }

  [[nodiscard]] std::string escaped(std::string_view text) const {
    std::string out;
    if (delivery_ == Delivery::form) {
      percent_encode(text, kUnreserved, out);
      return out;
    }
    JsonWriter(out).value(text);
    return std::string(unquoted(out));
  }

  long digits_ = 6;
  Delivery delivery_ = Delivery::app;
  Url url_;
  std::string headers_;
  std::string body_;
};

}  // namespace

extern const KindType kSendCode{"send_code", "key success failure accept", read_kind<SendCode>};

}  // namespace stile
