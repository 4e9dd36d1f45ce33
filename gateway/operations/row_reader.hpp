#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace stile {

/// Reads a file as it arrives, in constant memory: one value a line, or some columns of a CSV. Blank rows are skipped.
/// Throws Failure if the file as a whole cannot be read.
class RowReader {
 public:
  using Visit = std::function<void(long line, std::span<const std::string> values)>;

  /// Without `columns`, each line is one value.
  RowReader(std::vector<std::string> columns, Visit visit);
  ~RowReader();

  void feed(std::string_view bytes);
  void finish();

 private:
  class Csv;

  void start();
  void read_lines(bool is_last);
  void find_header();
  void on_line(std::string_view line);
  void on_row(long line, std::vector<std::string>& fields);

  std::vector<std::string> columns_;
  Visit visit_;
  std::string pending_;
  std::unique_ptr<Csv> csv_;
  std::vector<std::size_t> places_;
  std::vector<std::string> values_;
  long header_line_ = 0;
  long line_ = 0;
  bool has_started_ = false;
};

}  // namespace stile
