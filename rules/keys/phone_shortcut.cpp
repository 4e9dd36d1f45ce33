#include "rules/keys/phone_shortcut.hpp"

#include <phonenumbers/phonemetadata.pb.h>
#include <unicode/regex.h>

#include <atomic>
#include <bitset>
#include <deque>
#include <memory>
#include <unordered_map>

#include "rules/text/concat.hpp"

// libphonenumber exports its metadata, but Debian installs no header for these two.
namespace i18n::phonenumbers {
int metadata_size();
const void* metadata_get();
}  // namespace i18n::phonenumbers

namespace stile {
namespace {

using i18n::phonenumbers::PhoneMetadata;

constexpr std::size_t kLead = 3;
constexpr std::size_t kLeads = 1000;
constexpr int kNoPrefix = 0;
constexpr int kUndecided = -1;

/// How much of a number's start `pattern` matches, if its first digits decide that.
int prefix_length(const std::string& pattern, std::string_view lead, bool is_rewritten = false) {
  if (pattern.empty()) return kNoPrefix;
  UErrorCode status = U_ZERO_ERROR;
  const auto text = icu::UnicodeString::fromUTF8(icu::StringPiece(lead.data(), static_cast<int32_t>(lead.size())));
  icu::RegexMatcher matcher(icu::UnicodeString::fromUTF8(pattern), text, 0, status);
  const bool found = matcher.lookingAt(status) != 0;
  if (U_FAILURE(status) != 0 || matcher.hitEnd() != 0) return kUndecided;
  if (!found) return kNoPrefix;
  return is_rewritten && matcher.start(matcher.groupCount(), status) >= 0 ? kUndecided : matcher.end(status);
}

/// What the first three digits of a number say, worked out when they are first seen.
class LeadTable {
 public:
  template <class Work>
  int get(std::string_view digits, const Work& work) const {
    constexpr int kOffset = 2;  // Keeps zero for "not worked out".
    std::atomic<std::uint8_t>& cell = cells_[(digits[0] - '0') * 100 + (digits[1] - '0') * 10 + (digits[2] - '0')];
    if (cell.load(std::memory_order_relaxed) == 0) cell = work(digits.substr(0, kLead)) + kOffset;
    return cell.load(std::memory_order_relaxed) - kOffset;
  }

 private:
  mutable std::array<std::atomic<std::uint8_t>, kLeads> cells_{};
};

struct Region : NumberingPlan {
  explicit Region(const PhoneMetadata& metadata)
      : NumberingPlan{concat("+", Decimal(metadata.country_code()))},
        code(metadata.country_code()),
        exit_pattern(metadata.international_prefix()),
        trunk_pattern(metadata.national_prefix_for_parsing()),
        number_pattern(metadata.general_desc().national_number_pattern()),
        rewrites_trunk(!metadata.national_prefix_transform_rule().empty()) {
    for (const int length : metadata.general_desc().possible_length()) {
      if (length > 0) lengths.set(length);
    }
  }

  [[nodiscard]] int exit_length(std::string_view digits) const {
    return exits.get(digits, [&](std::string_view lead) { return prefix_length(exit_pattern, lead); });
  }

  /// The library keeps a trunk prefix that makes a valid number, so it is dropped here only if none starts that way.
  [[nodiscard]] int trunk_length(std::string_view digits) const {
    return trunks.get(digits, [&](std::string_view lead) {
      const int length = prefix_length(trunk_pattern, lead, rewrites_trunk);
      return length > 0 && prefix_length(number_pattern, lead) != kNoPrefix ? kUndecided : length;
    });
  }

  int code;
  std::string exit_pattern;
  std::string trunk_pattern;
  std::string number_pattern;
  bool rewrites_trunk;
  std::bitset<32> lengths;
  LeadTable exits;
  LeadTable trunks;
};

struct Regions {
  Regions() {
    i18n::phonenumbers::PhoneMetadataCollection collection;
    collection.ParseFromArray(i18n::phonenumbers::metadata_get(), i18n::phonenumbers::metadata_size());
    std::array<int, kLeads> regions{};
    for (const PhoneMetadata& metadata : collection.metadata()) ++regions.at(metadata.country_code());
    for (const PhoneMetadata& metadata : collection.metadata()) {
      Region& plan = all.emplace_back(metadata);
      plan.shares_prefix = regions.at(metadata.country_code()) > 1;
      by_region.emplace(metadata.id(), &plan);
      if (!plan.shares_prefix || metadata.main_country_for_code()) by_code.at(metadata.country_code()) = &plan;
    }
  }

  [[nodiscard]] const Region* of_region(std::string_view region) const {
    const auto found = by_region.find(region);
    return found == by_region.end() ? nullptr : found->second;
  }

  std::deque<Region> all;
  std::unordered_map<std::string, const Region*, TextHash, std::equal_to<>> by_region;
  std::array<const Region*, kLeads> by_code{};
};

const Regions& all_regions() {
  static const Regions loaded;
  return loaded;
}

bool national(const Region& plan, std::string_view digits, std::string& e164) {
  if (digits.size() <= kLead) return false;
  const int trunk = plan.trunk_length(digits);
  if (trunk == kUndecided) return false;
  digits.remove_prefix(trunk);
  // Regions that share a calling code are parsed by their own lengths, and judged by those of the main one.
  const Region& main = *all_regions().by_code.at(plan.code);
  if (digits.starts_with('0') || digits.size() >= plan.lengths.size() ||
      !(plan.lengths & main.lengths)[digits.size()]) {
    return false;
  }
  e164.assign(plan.prefix).append(digits);
  return true;
}

bool international(std::string_view digits, std::string& e164) {
  if (digits.size() <= kLead || digits.starts_with('0')) return false;
  for (std::size_t length = 1, code = 0; length <= kLead; ++length) {
    code = code * 10 + (digits[length - 1] - '0');
    if (const Region* plan = all_regions().by_code.at(code)) return national(*plan, digits.substr(length), e164);
  }
  return false;
}

}  // namespace

const NumberingPlan* numbering_plan(std::string_view region) { return all_regions().of_region(region); }

bool to_e164_by_shortcut(std::string_view digits, std::string_view region, std::string& e164) {
  if (digits.starts_with('+')) return international(digits.substr(1), e164);
  const Region* plan = all_regions().of_region(region);
  if (plan == nullptr || digits.size() <= kLead) return false;
  const int exit = plan->exit_length(digits);
  if (exit != kNoPrefix) return exit != kUndecided && international(digits.substr(exit), e164);
  // Digits that start with the region's own calling code may or may not include it.
  return !digits.starts_with(std::string_view(plan->prefix).substr(1)) && national(*plan, digits, e164);
}

}  // namespace stile
