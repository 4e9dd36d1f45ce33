#include "gateway/operations/importer.hpp"

#include "gateway/operations/records.hpp"

namespace stile {

Importer::Importer(Desk desk, std::string_view rule, const std::vector<std::string>& columns, Complain complain)
    : desk_(std::move(desk)),
      rule_(rule_with_claims(*desk_.config, rule)),
      spelling_(columns.empty() ? Spelling::clients_or_printed : Spelling::clients),
      complain_(std::move(complain)),
      rows_(columns, [this](long line, std::span<const std::string> values) { add(line, values); }) {
  if (!columns.empty() && columns.size() != rule_.key.size()) {
    throw Failure(concat("rule '", rule, "' needs one column for each of its ", Decimal(rule_.key.size()), " keys"));
  }
}

void Importer::add(long line, std::span<const std::string> values) {
  if (ops_used_ == ops_.size()) ops_.push_back({&rule_, Action::mark, {}, {}, {}});
  const std::string problem = name_record(rule_, values, spelling_, ops_[ops_used_].record);
  if (problem.empty()) {
    ++ops_used_;
  } else {
    ++bad_lines;
    complain_(line, problem);
  }
}

Task<> Importer::store() {
  co_await run_all(desk_, std::span(ops_).first(ops_used_));
  imported += static_cast<long>(std::exchange(ops_used_, 0));
}

Task<> Importer::feed(std::string_view bytes) {
  // Gateways share this Redis, and wait while it works through a batch.
  constexpr std::size_t kPiece = 32 << 10;
  for (; !bytes.empty(); bytes.remove_prefix(std::min(bytes.size(), kPiece))) {
    rows_.feed(bytes.substr(0, kPiece));
    co_await store();
  }
}

Task<> Importer::finish() {
  rows_.finish();
  co_await store();
}

}  // namespace stile
