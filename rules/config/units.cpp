#include "rules/config/units.hpp"

#include "rules/text/concat.hpp"

namespace stile {
namespace {

constexpr Duration kDay = 24h;
constexpr Duration kMonth = 30 * kDay;
constexpr Duration kLongest = 3660 * kDay;

struct Unit {
  std::string_view names;
  long factor;
};

constexpr std::array<Unit, 7> kTimeUnits{{{"ms", 1},
                                          {"s,second,seconds", 1000},
                                          {"m,minute,minutes", 60'000},
                                          {"h,hour,hours", 3'600'000},
                                          {"d,day,days", kDay.count()},
                                          {"week,weeks", 7 * kDay.count()},
                                          {"month,months", kMonth.count()}}};

constexpr std::array<Unit, 7> kSizeUnits{{{"b", 1},
                                          {"kb", 1000},
                                          {"mb", 1'000'000},
                                          {"gb", 1'000'000'000},
                                          {"kib", 1L << 10},
                                          {"mib", 1L << 20},
                                          {"gib", 1L << 30}}};

std::optional<long> parse_amount(std::string_view text, const std::array<Unit, 7>& units, long most) {
  text = trim(text);
  const std::size_t digits = std::ranges::find_if_not(text, is_digit) - text.begin();
  const auto number = parse_whole(text.substr(0, digits));
  const auto* unit =
      std::ranges::find_if(units, [&](const Unit& each) { return lists(each.names, trim(text.substr(digits))); });
  if (!number || unit == units.end() || *number > most / unit->factor) return std::nullopt;
  return *number * unit->factor;
}

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  // In other tools "1M" is a month.
  const auto count = text.ends_with('M') ? std::nullopt : parse_amount(text, kTimeUnits, kLongest.count());
  return count ? std::optional(Duration(*count)) : std::nullopt;
}

std::optional<Allowance> Allowance::parse(std::string_view text) {
  constexpr long kMostCount = 1'000'000'000;
  const std::string lower = lowered(text);
  const std::size_t per = lower.find(" per ");
  if (per == npos) return std::nullopt;
  const auto count = parse_whole(trim(text.substr(0, per)));
  const std::string_view written = trim(text.substr(per + 5));
  const auto span = parse_duration(written.size() > 2 && is_letter(written[0]) ? concat("1", written) : written);
  if (!count || *count < 1 || *count > kMostCount || !span || *span == 0ms) return std::nullopt;
  return Allowance{*count, *span, contains(lower, "month")};
}

std::string Allowance::in_words() const {
  const std::string words = is_in_months && span == kMonth ? "1 month" : stile::in_words(span);
  return concat(Decimal(count), " per ", words.starts_with("1 ") && span > 1ms ? words.substr(2) : words);
}

std::optional<std::size_t> parse_size(std::string_view text) {
  return parse_amount(is_digits(text) ? concat(text, "b") : text, kSizeUnits, 1L << 50);
}

}  // namespace stile
