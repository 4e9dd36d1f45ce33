#include "gateway/operations/row_reader.hpp"

#include <csv.h>

#include "gateway/io/file.hpp"
#include "rules/text/concat.hpp"
#include "rules/text/percent.hpp"
#include "rules/text/unicode.hpp"

namespace stile {
namespace {

constexpr std::size_t kHeaderWithin = 64 << 10;
constexpr std::size_t kLongestRow = 1 << 20;

/// Takes a line with its end, which is LF, CRLF or CR. Empty if none is whole yet.
std::string_view take_line(std::string_view& text, bool is_last) {
  std::size_t size = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin() + 1;
  if (!is_last && size >= text.size() && !text.ends_with('\n')) return {};
  if (size < text.size() && text.substr(size - 1, 2) == "\r\n") ++size;
  const std::string_view line = text.substr(0, size);
  text.remove_prefix(line.size());
  return line;
}

std::string folded(std::string_view name) {
  std::string out;
  fold(name, out);
  return out;
}

}  // namespace

/// libcsv, fed a line at a time so that each row knows where it began.
class RowReader::Csv {
 public:
  using Row = std::function<void(long line, std::vector<std::string>& fields)>;

  Csv(char separator, Row row) : row_(std::move(row)) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
  }
  Csv(const Csv&) = delete;
  Csv& operator=(const Csv&) = delete;
  ~Csv() { csv_free(&parser_); }

  void feed(long number, std::string_view line) {
    if (row_size_ == 0 && trim(line).empty()) return;
    if (row_size_ == 0) first_line_ = number;
    // A stray quote would swallow the rows up to the next one, so a row of several lines must be flawless.
    csv_set_opts(&parser_, row_size_ > 0 ? CSV_STRICT : 0);
    if ((row_size_ += line.size()) > kLongestRow) fail();
    csv_parse(&parser_, line.data(), line.size(), on_field, on_row_end, this);
    deliver();
  }

  [[nodiscard]] bool is_broken() { return csv_error(&parser_) != CSV_SUCCESS; }

  void finish() {
    // A line's end closes any row but one with an open quote.
    feed(first_line_, "\n");
    if (row_size_ > 0) fail();
  }

  [[noreturn]] void fail() const {
    throw Failure(concat("line ", Decimal(first_line_), ": a quote is never closed, so the rest cannot be read"));
  }

 private:
  static void on_field(void* text, std::size_t size, void* self) {
    static_cast<Csv*>(self)->fields_.emplace_back(size == 0 ? "" : static_cast<const char*>(text), size);
  }
  static void on_row_end(int /*last byte*/, void* self) { static_cast<Csv*>(self)->is_row_whole_ = true; }

  void deliver() {
    if (!std::exchange(is_row_whole_, false)) return;
    row_(first_line_, fields_);
    fields_.clear();
    row_size_ = 0;
  }

  csv_parser parser_{};
  Row row_;
  std::vector<std::string> fields_;
  std::size_t row_size_ = 0;
  long first_line_ = 0;
  bool is_row_whole_ = false;
};

RowReader::RowReader(std::vector<std::string> columns, Visit visit)
    : columns_(std::move(columns)), visit_(std::move(visit)) {}

RowReader::~RowReader() = default;

void RowReader::feed(std::string_view bytes) {
  pending_ += bytes;
  if (!has_started_ && pending_.size() < kHeaderWithin) return;
  read_lines(false);
  if (pending_.size() > kLongestRow) throw Failure(concat("line ", Decimal(line_ + 1), " is over 1 MiB long"));
}

void RowReader::finish() {
  read_lines(true);
  if (csv_) csv_->finish();
}

void RowReader::start() {
  has_started_ = true;
  if (contains(pending_, '\0'))
    throw Failure("the file is not UTF-8 text (it may be UTF-16 or a workbook); save it as \"CSV UTF-8\"");
  pending_ = std::string(without_bom(pending_));
  if (!columns_.empty()) find_header();
}

// The header is the first row that has all the columns; a title may stand above it. Its separator is the one that
// gives it the most fields.
void RowReader::find_header() {
  char separator = 0;
  std::size_t most_fields = 0;
  for (const char candidate : {',', ';', '\t', '|'}) {
    bool is_found = false;
    Csv trial(candidate, [&](long line, std::vector<std::string>& fields) {
      std::vector<std::size_t> places;
      for (const std::string& column : columns_)
        places.push_back(std::ranges::find(fields, folded(column), folded) - fields.begin());
      is_found = std::ranges::count(places, fields.size()) == 0;
      if (!is_found || fields.size() <= most_fields) return;
      for (const std::string& column : columns_) {
        if (std::ranges::count(fields, folded(column), folded) > 1)
          throw Failure(concat("line ", Decimal(line), ": two columns are named '", column, "'"));
      }
      std::tie(separator, most_fields, header_line_, places_) = std::tuple(candidate, fields.size(), line, places);
    });
    const std::string top = pending_.substr(0, kHeaderWithin) + "\n";
    std::string_view text = top;
    for (long number = 1; !is_found && !trial.is_broken() && !text.empty(); ++number)
      trial.feed(number, take_line(text, true));
  }
  if (separator == 0)
    throw Failure(concat("no row near the top of the file has a column named '", join(columns_, "' and '"), "'"));
  csv_ =
      std::make_unique<Csv>(separator, [this](long line, std::vector<std::string>& fields) { on_row(line, fields); });
}

void RowReader::read_lines(bool is_last) {
  if (!has_started_) start();
  std::string_view text = pending_;
  for (std::string_view line = take_line(text, is_last); !line.empty(); line = take_line(text, is_last)) {
    ++line_;
    if (csv_) {
      csv_->feed(line_, line);
      if (csv_->is_broken()) csv_->fail();
    } else if (!trim(line).empty()) {
      on_line(trim(line));
    }
  }
  pending_.erase(0, pending_.size() - text.size());
}

void RowReader::on_line(std::string_view line) {
  // Whole rows would pass for values of a text key, and claim nothing that a client sends.
  if (values_.empty() && line.find_first_of(",;\t") != npos) {
    throw Failure(concat("line ", Decimal(line_),
                         " looks like a row of a CSV; name the column to read with --column (values that hold a "
                         "separator need a CSV with a header, and quotes)"));
  }
  values_.resize(1);
  values_[0] = unquoted(line);
  visit_(line_, values_);
}

void RowReader::on_row(long line, std::vector<std::string>& fields) {
  if (line <= header_line_ || std::ranges::all_of(fields, [](const std::string& field) { return trim(field).empty(); }))
    return;
  values_.resize(places_.size());
  for (std::size_t at = 0; at < places_.size(); ++at)
    values_[at] = places_[at] < fields.size() ? fields[places_[at]] : "";
  visit_(line, values_);
}

}  // namespace stile
