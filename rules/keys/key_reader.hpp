#pragma once

#include <vector>

#include "rules/keys/key.hpp"
#include "rules/request/body.hpp"
#include "rules/request/params.hpp"
#include "rules/reused.hpp"

namespace stile {

/// Settles on one value from all the places where a request gives it.
class Reading {
 public:
  void reset(const Key& key);
  void add(const Sighting& sighting);
  void set_calling_code(std::string code) { calling_code_ = std::move(code); }

  Value value;

 private:
  void spoil(std::string_view problem);

  Value other_;
  std::string last_written_;
  std::string calling_code_;
  int spellings_ = 0;
  // One bit for each of the key's names. An empty value under one name does not contradict a value under another.
  unsigned empty_names_ = 0;
  unsigned filled_names_ = 0;
};

/// Reads the keys of one request, each once. Keeps its memory between requests.
class KeyReader {
 public:
  void clear() { readings_.clear(); }

  /// The value is there once `read` has run.
  const Value& want(const Key& key);
  /// A reading that the caller fills: a path segment, which differs from rule to rule.
  Reading& add(const Key& key);
  void read(const Request& request, const Body& body);

  /// What counts in place of an absent value under `missing: ip`.
  const Value& stand_in(const Key& key, const Address& client);

 private:
  void read_params(const Request& request, const Body& body);

  Reused<Reading> readings_;
  std::vector<const ParamName*> names_;
  std::vector<std::pair<Reading*, std::size_t>> owners_;
};

}  // namespace stile
