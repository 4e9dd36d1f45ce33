#include "gateway/admin/api.hpp"

#include <map>

#include "gateway/operations/importer.hpp"
#include "rules/request/form.hpp"
#include "rules/text/json_writer.hpp"
#include "rules/text/percent.hpp"
#include "rules/text/unicode.hpp"

namespace stile {
namespace {

constexpr std::size_t kLargestArguments = 32 << 20;
constexpr std::size_t kLargestImport = 1 << 30;
constexpr long kMostListedBadLines = 100;

/// A call's arguments: the fields of its query, and the members of the JSON object that is its body.
class Arguments {
 public:
  Arguments(std::string_view query, std::string_view json) {
    read_form(query, [&](const FormField& field) {
      if (!field.behind_semicolon)
        percent_decode(field.value, Plus::is_space, values_[std::string(field.name)].emplace_back());
    });
    const auto add = [&](const JsonValue& value) {
      const bool is_text = value.type == JsonType::string || value.type == JsonType::number;
      if (is_text && !value.path.empty()) values_[std::string(value.path[0].key)].emplace_back(value.text);
    };
    if (!json.empty() && read_json(json, add) != JsonResult::valid) throw Failure("the body is not valid JSON");
  }

  std::vector<std::string> all(const std::string& name) { return values_[name]; }
  std::optional<std::string> optional(const std::string& name) {
    return values_[name].empty() ? std::nullopt : std::optional(values_[name][0]);
  }
  std::string one(const std::string& name) {
    if (values_[name].size() != 1) throw Failure(concat("give one '", name, "'"));
    return values_[name][0];
  }

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

Task<Report> run_import(Desk desk, Arguments& arguments, Spool& file) {
  Report report;
  JsonWriter json(report.json);
  json.begin_object().key("problems").begin_array();
  long listed = 0;
  Importer importer(desk, arguments.one("rule"), arguments.all("column"), [&](long line, const std::string& problem) {
    if (++listed <= kMostListedBadLines) json.begin_object().field("line", line).field("problem", problem).end_object();
  });
  for (Buffer piece; !file.is_read() && !file.has_failed(); piece.clear()) {
    file.read(piece);
    co_await importer.feed(piece.view());
  }
  if (file.has_failed()) throw Failure("the file could not be read back from the disk");
  co_await importer.finish();
  json.end_array().field("imported", importer.imported).field("bad_lines", importer.bad_lines).end_object();
  co_return report;
}

Task<> send_lines(Incoming& incoming, std::string lines) {
  if (incoming.status == 0)
    incoming.begin_reply(200, "OK", admin_reply("text/plain; charset=utf-8", {}).headers, std::nullopt);
  incoming.add_to_reply(lines);
  const bool is_client_there = co_await incoming.flush();
  if (!is_client_there) throw Failure("the client has left");
}

Task<> run_export(Desk desk, std::string rule, Incoming& incoming) {
  const LineSink write = [&incoming](std::string lines) { return send_lines(incoming, std::move(lines)); };
  co_await export_claims(desk, rule, write);
  incoming.end_reply();
  co_await incoming.flush();
}

Task<Report> run(std::string_view name, Desk desk, AdminHost& host, Arguments& arguments, Spool& body) {
  if (name == "status") {
    const Stats stats = co_await host.gather_stats();
    co_return Report{{}, status_json(host, stats, desk.store.store().health())};
  }
  if (name == "check") {
    Setup setup = Setup::load(host.setup().file);
    setup.open_certificates();
    co_return describe_file(setup);
  }
  if (name == "reload") co_return host.reload();
  if (name == "import") co_return co_await run_import(desk, arguments, body);
  if (name == "explain") {
    const Question question{arguments.optional("method").value_or(""), arguments.one("url"), arguments.all("headers"),
                            arguments.optional("body"), arguments.optional("ip").value_or("")};
    co_return co_await explain(desk, question);
  }
  if (name == "find") co_return co_await find(desk, arguments.one("value"));
  const bool is_printed = arguments.optional("printed").has_value();
  Task<Report> task =
      (name == "show" ? show : reset)(desk, arguments.one("rule"), arguments.all(is_printed ? "printed" : "values"),
                                      is_printed ? Spelling::clients_or_printed : Spelling::clients);
  co_return co_await task;
}

}  // namespace

Reply admin_reply(std::string_view type, std::string body) {
  return {200, concat("Content-Type: ", type, "\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"),
          std::move(body)};
}

Task<> send_problem(Incoming& incoming, Refusal refusal) {
  Reply reply;
  render(refusal, {}, reply);
  if (refusal.status == 401) reply.headers += "WWW-Authenticate: Bearer\r\n";
  if (refusal.status == 405) reply.headers += "Allow: POST\r\n";
  co_await incoming.send(reply);
}

Task<> answer_api(Incoming& incoming, AdminHost& host, StoreClient& store) {
  const Request& request = incoming.request;
  const std::string_view name = request.path.substr(std::string_view("/api/").size());
  const bool changes_something = lists("reload,reset,import", name);
  const std::size_t largest_body = name == "import" ? kLargestImport : kLargestArguments;
  std::optional<Refusal> refusal;
  if ((!changes_something && !lists("status,check,explain,show,find,export", name)) || name != lowered(name)) {
    refusal = {404, "The API has no such call."};
  } else if (request.method != "POST" && (changes_something || request.method != "GET")) {
    refusal = {405, "This call takes POST."};
  } else if (const Fault fault = co_await incoming.read_body(largest_body); fault != Fault::none) {
    refusal = refusal_for(fault, *host.setup().config);
  }
  if (refusal) co_return co_await send_problem(incoming, *refusal);

  const Desk desk{host.setup().config, store};
  std::string problem;
  int status = 400;
  try {
    Arguments arguments(request.query, name == "import" ? "" : incoming.spool.map());
    if (name == "export") co_return co_await run_export(desk, arguments.one("rule"), incoming);
    const Report report = co_await run(name, desk, host, arguments, incoming.spool);
    const Reply reply = admin_reply("application/json", report.json + "\n");
    co_return co_await incoming.send(reply);
  } catch (const Failure& failure) {
    problem = is_utf8(failure.what()) ? failure.what() : printable(failure.what());
    if (dynamic_cast<const StoreFailure*>(&failure) != nullptr) status = 503;
  }
  if (incoming.status != 0) co_return incoming.cut_off();
  refusal = {status, problem};
  co_await send_problem(incoming, *refusal);
}

}  // namespace stile
