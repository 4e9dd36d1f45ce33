#include "rules/text/unicode.hpp"

#include <unicode/idna.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/ustring.h>

#include <memory>

#include "rules/text/ascii.hpp"

namespace stile {
namespace {

// Normalising takes time quadratic in the length of a run of combining marks.
constexpr int kMostMarksInARow = 64;
// One character can fold into eighteen.
constexpr std::size_t kLongestFolded = 64 << 10;

icu::StringPiece piece_of(std::string_view text) { return {text.data(), static_cast<int32_t>(text.size())}; }

bool has_pile_of_marks(const icu::Normalizer2& normalizer, const icu::UnicodeString& text) {
  int run = 0;
  for (int32_t at = 0; at < text.length() && run <= kMostMarksInARow; at = text.moveIndex32(at, 1)) {
    run = normalizer.hasBoundaryBefore(text.char32At(at)) != 0 ? 0 : run + 1;
  }
  return run > kMostMarksInARow;
}

bool fold_unicode(std::string_view text, std::string& out) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = icu::Normalizer2::getNFKCCasefoldInstance(status);
  const auto wide = icu::UnicodeString::fromUTF8(piece_of(text));
  if (has_pile_of_marks(*normalizer, wide)) return false;
  const icu::UnicodeString folded = normalizer->normalize(wide, status);
  const auto is_space = [&](int32_t at) { return folded[at] <= u' ' || u_isUWhiteSpace(folded[at]) != 0; };
  int32_t begin = 0;
  int32_t end = folded.length();
  while (begin < end && is_space(begin)) ++begin;
  while (begin < end && is_space(end - 1)) --end;
  out.clear();
  folded.tempSubStringBetween(begin, end).toUTF8String(out);
  return true;
}

}  // namespace

bool is_utf8(std::string_view text) {
  if (is_ascii(text)) return true;
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, text.data(), static_cast<int32_t>(text.size()), &status);
  return status != U_INVALID_CHAR_FOUND;
}

bool fold(std::string_view text, std::string& out) {
  const bool ascii = is_ascii(text);
  if (!ascii && text.size() <= kLongestFolded && is_utf8(text) && fold_unicode(text, out)) return true;
  out.assign(trim(text));
  std::transform(out.begin(), out.end(), out.begin(), to_lower);
  return ascii;
}

std::optional<std::string> to_utf8(std::string_view text, const std::string& charset) {
  const icu::UnicodeString wide(text.data(), static_cast<int32_t>(text.size()), charset.c_str());
  std::string out;
  return wide.isBogus() != 0 ? std::nullopt : std::optional(wide.toUTF8String(out));
}

std::string with_ascii_digits(std::string_view text) {
  const auto wide = icu::UnicodeString::fromUTF8(piece_of(text));
  icu::UnicodeString plain;
  for (int32_t at = 0; at < wide.length(); at = wide.moveIndex32(at, 1)) {
    const UChar32 c = wide.char32At(at);
    if (u_isdigit(c) != 0) {
      plain.append(u'0' + u_charDigitValue(c));
    } else {
      constexpr UChar32 kKatakanaLongMark = 0x30FC;  // What a Japanese keyboard gives for the dash key.
      plain.append(u_hasBinaryProperty(c, UCHAR_DASH) != 0 || c == kKatakanaLongMark ? UChar32{u'-'} : c);
    }
  }
  std::string out;
  return plain.toUTF8String(out);
}

std::string unicode_domain(std::string_view domain) {
  UErrorCode status = U_ZERO_ERROR;
  static const std::unique_ptr<const icu::IDNA> idna(icu::IDNA::createUTS46Instance(UIDNA_DEFAULT, status));
  std::string out;
  icu::StringByteSink<std::string> sink(&out);
  icu::IDNAInfo info;
  idna->nameToUnicodeUTF8(piece_of(domain), sink, info, status);
  return info.hasErrors() != 0 ? "" : out;
}

}  // namespace stile
