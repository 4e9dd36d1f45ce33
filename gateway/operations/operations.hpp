#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gateway/setup.hpp"
#include "gateway/store/store_client.hpp"

// What the commands and the admin API do. Each throws Failure if it cannot.
namespace stile {

/// The same answer for a person and for a program.
struct Report {
  std::string text;
  std::string json;
};

struct Desk {
  std::shared_ptr<const Config> config;
  StoreClient& store;
};

/// A request that is only imagined.
struct Question {
  std::string method;  ///< GET, or POST if there is a body, unless it is given.
  std::string url;
  std::vector<std::string> headers;
  std::optional<std::string> body;
  std::string ip;
};

/// A client can choose a value that looks like a `stored:` form, so what may come from one is never read as that.
enum class Spelling { clients, clients_or_printed };

Report describe_file(const Setup& setup);
Task<Report> explain(Desk desk, Question question);
Task<Report> show(Desk desk, std::string rule, std::vector<std::string> values, Spelling spelling);
Task<Report> reset(Desk desk, std::string rule, std::vector<std::string> values, Spelling spelling);
Task<Report> find(Desk desk, std::string value);

using LineSink = std::function<Task<>(std::string lines)>;
Task<> export_claims(Desk desk, std::string rule, LineSink write);

/// The names of rules that the file lacks and whose records never expire. It samples a large Redis.
Task<std::vector<std::string>> find_stranded_claims(Desk desk);

}  // namespace stile
