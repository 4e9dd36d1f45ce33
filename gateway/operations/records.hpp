#pragma once

#include "gateway/operations/operations.hpp"

// What the operations share: from typed values to records, and from records to their states.
namespace stile {

/// Values that cannot be printed as they are, such as hashes and combinations, are written and read behind this.
constexpr std::string_view kStoredPrefix = "stored:";

/// A rule that has records.
const Rule& rule_named(const Config& config, std::string_view name);
const Rule& rule_with_claims(const Config& config, std::string_view name);

/// A value as a client would spell it, in its normal form.
void read_typed(const Key& key, std::string_view typed, Value& value);
/// Sets the record's name. Returns what is wrong with the values, or nothing.
std::string name_record(const Rule& rule, std::span<const std::string> typed, Spelling spelling, std::string& record);
/// The part of a record's name that stands for its values, as `name_record` reads it back.
std::string printed_values(const Rule& rule, std::string_view record);

Task<> run_all(const Desk& desk, std::span<Op> ops);
/// Writes the state's fields into an open object.
State state_of(const Op& inspected, JsonWriter& json);
State state_of(const Op& inspected);

/// Goes through the records whose names match a pattern, on every node.
class RecordScan {
 public:
  RecordScan(const Desk& desk, std::string pattern);
  [[nodiscard]] bool is_done() const { return shards_.empty(); }
  Task<std::vector<std::string>> next();

 private:
  const Desk& desk_;
  std::string pattern_;
  std::vector<int> shards_;
  std::string cursor_ = "0";
};

/// People and scripts would rather wait than be told 503.
inline Duration patience_of(const Desk& desk) { return std::max<Duration>(desk.config->timeouts.redis, 10s); }

}  // namespace stile
