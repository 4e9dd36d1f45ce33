#pragma once

#include <gmock/gmock.h>

#include <map>

#include "tests/support/app.hpp"
#include "tests/support/gateway.hpp"

namespace e2e {

using std::this_thread::sleep_for;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;
using testing::UnorderedElementsAre;

/// How many replies had each status.
using Statuses = std::map<int, int>;

Statuses read_statuses(std::vector<Connection>& connections);

/// A Redis, an app, and two gateways between them that a test starts as it needs them.
class EndToEnd : public testing::Test {
 protected:
  EndToEnd();

  void start_both(const std::string& yaml);
  /// Sends all the requests, to the two gateways in turn, before any reply is read.
  [[nodiscard]] std::vector<Connection> race(int count, const std::function<std::string(int)>& request) const;
  [[nodiscard]] std::vector<Connection> race(int count, const std::string& request) const;
  /// A field of `stile show --json`.
  [[nodiscard]] std::string shown(const std::string& field, Words rule_and_values) const;

  Folder folder;
  Process redis;
  App app;
  Gateway gateway;
  Gateway other;
};

}  // namespace e2e
