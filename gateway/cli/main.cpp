#include <sodium.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "gateway/cli/commands.hpp"

namespace stile {
namespace {

using Command = int (*)(const Invocation&);

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "stile " STILE_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Each command has --help with an example.");

    add("run", run_command, "Serve. SIGHUP reloads the file; SIGTERM finishes the requests in flight",
        "stile run -c stile.yaml --watch")
        .add_flag("--watch", invocation_.watch, "Also reload when the file is saved");
    with_json(add("check", check_command, "Validate the file, and say each rule in plain words",
                  "stile check -c stile.yaml"));
    add_explain();
    with_values(
        add("show", show_command, "Show one key's state under a rule", "stile show sms-per-phone '138 0013 8000'"));
    with_json(
        add("find", find_command, "List every rule that holds something on a value", "stile find ada@example.com"))
        .add_option("VALUE", invocation_.value, "A phone number, address or name, spelled as a client would")
        ->required();
    with_values(add("reset", reset_command, "Forget one key under a rule, with its ban",
                    "stile reset sms-per-phone +8613800138000"));

    CLI::App& import = with_rule(add("import", import_command, "Mark values as done for a 'once' rule",
                                     "stile import one-account users.csv --column email"));
    import.add_option("FILE", invocation_.input, "One value a line, or a CSV with --column; - for standard input")
        ->required();
    import.add_option("--column", invocation_.columns, "The CSV column to read; once for each key of the rule")
        ->allow_extra_args(false)
        ->type_name("NAME");
    with_rule(add("export", export_command, "Print a 'once' rule's values, as import takes them",
                  "stile export one-account > emails.txt"));
  }

  int run(int count, char** words) {
    constexpr int kWrongCall = 2;
    try {
      app_.parse(count, words);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kWrongCall;
    }
    if (command_ == nullptr) {
      std::cerr << app_.help();
      return kWrongCall;
    }
    if (invocation_.file == Invocation().file && !std::filesystem::exists(invocation_.file)) {
      throw Failure(invocation_.file +
                    ": cannot read the file: it is not in this folder; name another with -c FILE "
                    "(the package installs /etc/stile/stile.yaml)");
    }
    return command_(invocation_);
  }

 private:
  CLI::App& add(const std::string& name, Command command, const std::string& summary, const std::string& example) {
    CLI::App& sub = *app_.add_subcommand(name, summary);
    sub.footer("Example:\n  " + example);
    sub.add_option("-c,--config", invocation_.file, "The rules (default: stile.yaml)")->type_name("FILE");
    sub.callback([this, command] { command_ = command; });
    return sub;
  }

  CLI::App& with_json(CLI::App& sub) {
    sub.add_flag("--json", invocation_.json, "Print JSON");
    return sub;
  }

  CLI::App& with_rule(CLI::App& sub) {
    sub.add_option("RULE", invocation_.rule, "The rule's name")->required();
    return sub;
  }

  void with_values(CLI::App& sub) {
    with_rule(with_json(sub))
        .add_option("VALUE", invocation_.values, "One for each key of the rule, spelled as a client would");
  }

  void add_explain() {
    Question& question = invocation_.question;
    CLI::App& sub =
        with_json(add("explain", explain_command, "Tell what the rules would do with a request, and count nothing",
                      "stile explain -d phone_number=13800138000 --ip 203.0.113.7 http://localhost/sms/send"));
    sub.add_option("URL", question.url, "A URL, or just a path")->required();
    sub.add_option("-X,--request", question.method, "The method (default: GET, or POST with -d)")->type_name("METHOD");
    sub.add_option("-H,--header", question.headers, "A header, as 'Name: value'")->allow_extra_args(false);
    sub.add_option_function<std::string>(
           "-d,--data", [&question](const std::string& body) { question.body = body; }, "The body: a form, or JSON")
        ->type_name("BODY");
    sub.add_option("--ip", question.ip, "The address that it comes from (default: 127.0.0.1)")->type_name("IP");
  }

  CLI::App app_{"stile: quotas, duplicate-submit guards, locks and one-time codes in front of any web app", "stile"};
  Invocation invocation_;
  Command command_ = nullptr;
};

}  // namespace
}  // namespace stile

int main(int count, char** words) {
  // A closed peer, a broken file lease and a file size limit are errors to handle, not reasons to die.
  for (const int signal : {SIGPIPE, SIGIO, SIGXFSZ}) std::signal(signal, SIG_IGN);
  try {
    if (sodium_init() < 0) throw stile::Failure("cannot start libsodium");
    return stile::CommandLine().run(count, words);
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
  }
}
