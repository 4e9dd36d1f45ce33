#pragma once

#include "gateway/operations/operations.hpp"
#include "gateway/operations/row_reader.hpp"

namespace stile {

/// Marks a file's values as done for a rule, as the file arrives. Doing it twice is harmless.
class Importer {
 public:
  using Complain = std::function<void(long line, const std::string& problem)>;

  Importer(Desk desk, std::string_view rule, const std::vector<std::string>& columns, Complain complain);

  Task<> feed(std::string_view bytes);
  Task<> finish();

  long imported = 0;
  long bad_lines = 0;

 private:
  void add(long line, std::span<const std::string> values);
  Task<> store();

  Desk desk_;
  const Rule& rule_;
  Spelling spelling_;
  Complain complain_;
  RowReader rows_;
  std::vector<Op> ops_;
  std::size_t ops_used_ = 0;
};

}  // namespace stile
