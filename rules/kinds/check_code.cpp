#include "rules/config/readers.hpp"
#include "rules/kinds/code.hpp"
#include "rules/text/percent.hpp"

namespace stile {

extern const KindType kSendCode;

namespace {

class CheckCode : public CodeKind {
 public:
  explicit CheckCode(RuleSource& source) : CodeKind(source) {
    step = Step::checking_codes;
    lease = 10s;
    Section section(source.section["check_code"], "check_code");
    const Setting from = section.required("from");
    sender_name_ = from.text();
    sender_line_ = from.line();
    Key& guess = source.config.keys.emplace_back();
    guess.source = Source::param;
    guess.form = Form::text;
    guess.missing = Missing::left_to_the_kind;
    guess.names = {ParamName(section.required("param").text("code"))};
    inputs = {&guess};
    section.finish();
  }

  void link(const Config& config, Rule& rule, Findings& findings) override {
    if (sender_name_.empty()) return;
    const Rule* sender = config.find_rule(sender_name_);
    if (sender == nullptr || sender->type != &kSendCode) {
      findings.errors.push_back(
          {sender_line_, concat("'from' must name a send_code rule, which '", sender_name_, "' is not")});
      return;
    }
    const auto is_alike = [](const Key* a, const Key* b) {
      return a->form == b->form && a->is_secret() == b->is_secret();
    };
    if (!rule.key.empty() && !std::ranges::equal(rule.key, sender->key, is_alike)) {
      findings.errors.push_back(
          {rule.line, concat("'key' must read the same kind of value as that of '", sender_name_, "'")});
    }
    if (sender->scope.covers(rule.scope) && sender->when.empty() && sender->unless.empty()) {
      findings.warnings.push_back({rule.line, concat("each check also matches '", sender_name_,
                                                     "', and sends a code; give that rule 'exact: true'")});
    }
    const auto& codes = dynamic_cast<const CodeKind&>(*sender->kind);
    valid = codes.valid;
    tries = codes.tries;
    rule.record_prefix = sender->record_prefix;
  }

  [[nodiscard]] std::string describe(std::string_view whom) const override {
    return concat("passes once, with the code that '", sender_name_, "' made ", whom, " in ", inputs[0]->label());
  }

  void write_argument(Values values, Chance& chance, std::string& argument) const override {
    constexpr std::size_t kLongerThanAnyCode = 32;
    chance.append_token(argument);
    argument += std::string_view(values[0]->text).substr(0, kLongerThanAnyCode);
  }

  void add_effects(const Rule& /*rule*/, Values key, const Answer& /*answer*/, Effects& effects) const override {
    append_header(effects.app_headers, "Stile-Verified", printable(recipient(key)));
  }

 private:
  std::string sender_name_;
  int sender_line_ = 0;
};

}  // namespace

extern const KindType kCheckCode{"check_code", "key success failure accept", read_kind<CheckCode>};

}  // namespace stile
