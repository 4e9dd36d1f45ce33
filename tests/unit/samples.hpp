#pragma once

#include <random>
#include <stdexcept>

#include "rules/config/load.hpp"
#include "rules/plan.hpp"

// Files and requests from short texts, for the tests that link rules/ alone.
namespace stile::test {

/// The two settings that every file needs. They take up lines 1 and 2.
inline const std::string kOpening = "listen: 127.0.0.1:8080\nupstream: http://127.0.0.1:3000\n";

inline std::vector<std::string> with_lines(const std::vector<Problem>& problems) {
  std::vector<std::string> lines;
  lines.reserve(problems.size());
  for (const auto& [line, message] : problems) lines.push_back(concat(Decimal(line), ": ", message));
  return lines;
}

inline std::shared_ptr<const Config> config_of(const std::string& settings) {
  const Loaded loaded = load_config(kOpening + settings, {});
  if (!loaded.config) throw std::invalid_argument(join(with_lines(loaded.findings.errors), "\n"));
  return loaded.config;
}

/// Tokens that count up and seeded numbers, so that every run is the same.
class SeededChance : public Chance {
 public:
  void append_token(std::string& out) override { out += concat("token", Decimal(++tokens_)); }
  unsigned below(unsigned bound) override { return numbers_() % bound; }

  template <class Item>
  Item one_of(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }

 private:
  long tokens_ = 1'000'000;
  std::mt19937 numbers_{1};
};

struct Sent {
  std::string target = "/";
  std::string headers = {};  ///< Lines that end in \n.
  std::string body = {};
  std::string method = "POST";
  std::string client = "203.0.113.7";
};

/// A request, taken as far as it goes without Redis.
class Planned {
 public:
  Planned(std::shared_ptr<const Config> rules, Sent request, Chance& chance)
      : config(std::move(rules)), sent_(std::move(request)), headers_(split_header_lines(sent_.headers)) {
    request_.method = sent_.method;
    request_.set_target(sent_.target);
    request_.headers = headers_;
    request_.host = header_value(headers_, "Host");
    request_.has_body = !sent_.body.empty();
    request_.client = Address::parse(sent_.client).value_or(Address{});
    plan.match(*config, request_);
    refusal = plan.prepare(request_, sent_.body, chance);
  }

  std::optional<std::size_t> route() { return plan.route(*config, request_); }

  std::shared_ptr<const Config> config;
  Plan plan;
  std::optional<Refusal> refusal;

 private:
  Sent sent_;
  std::vector<Header> headers_;
  Request request_;
};

}  // namespace stile::test
