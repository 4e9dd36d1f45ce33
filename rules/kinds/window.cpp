#include "rules/kinds/window.hpp"

#include "rules/config/config.hpp"

namespace stile {
namespace {

constexpr Duration kWeek = 7 * 24h;

bool is_on_calendar(const Allowance& allowance) {
  const Duration span = allowance.span;
  return allowance.is_in_months ? span == 30 * 24h : span == 1min || span == 1h || span == 24h || span == kWeek;
}

}  // namespace

std::array<Instant, 2> calendar_window(const Allowance& allowance, const cctz::time_zone& zone, Instant now) {
  const auto second = std::chrono::floor<std::chrono::seconds>(now);
  const auto local = zone.lookup(second);
  if (allowance.span <= 1h) {  // By the offset, since a civil hour can happen twice.
    const Instant start = now - (now.time_since_epoch() + std::chrono::seconds(local.offset)) % allowance.span;
    return {start, start + allowance.span};
  }
  // A day may lack its midnight, and last 23 or 25 hours.
  const auto between = [&](cctz::civil_second first, cctz::civil_second next) {
    return std::array<Instant, 2>{cctz::convert(first, zone), cctz::convert(next, zone)};
  };
  if (allowance.is_in_months) return between(cctz::civil_month(local.cs), cctz::civil_month(local.cs) + 1);
  const cctz::civil_day today(local.cs);
  if (allowance.span != kWeek) return between(today, today + 1);
  const cctz::civil_day monday = cctz::prev_weekday(today + 1, cctz::weekday::monday);
  return between(monday, monday + 7);
}

Window::Window(RuleSource& source)
    : type_(source.section["window"].choice({"sliding", "fixed", "calendar"}, Type::sliding)),
      zone_(source.config.timezone) {}

Allowance Window::read_allowance(const Setting& setting) const {
  const Allowance allowance = setting.allowance();
  if (type_ == Type::calendar && !is_on_calendar(allowance)) {
    setting.error("a calendar window is one minute, hour, day, week or month");
  }
  return allowance;
}

void Window::write(const Allowance& allowance, Instant now, std::vector<double>& settings) const {
  settings.insert(settings.end(), {static_cast<double>(allowance.count), to_number(allowance.span)});
  std::array<Instant, 4> edges{};
  if (type_ == Type::calendar) {  // Redis's clock may be in the window before or after ours.
    const auto [start, end] = calendar_window(allowance, zone_, now);
    edges = {calendar_window(allowance, zone_, start - 1ms)[0], start, end, calendar_window(allowance, zone_, end)[1]};
  }
  for (const Instant edge : edges) settings.push_back(to_number(edge.time_since_epoch()));
}

std::string Window::in_words() const {
  if (type_ == Type::calendar)
    return concat(" by the calendar (", contains(zone_.name(), "localtime") ? "system time zone" : zone_.name(), ")");
  return type_ == Type::fixed ? " from the first" : "";
}

}  // namespace stile
