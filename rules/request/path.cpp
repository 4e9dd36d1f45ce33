#include "rules/request/path.hpp"

#include "rules/text/percent.hpp"
#include "rules/text/unicode.hpp"

namespace stile {
namespace {

/// Each is something that some apps do to a path and others do not. A reading is one combination of them.
enum Liberty : unsigned {
  split_at_encoded_slash = 1,
  split_at_backslash = 2,
  resolve_dots = 4,
  dots_may_have_params = 8,  // `..;` climbs, as in Tomcat.
  dots_skip_empty = 16,      // Doubled slashes are merged before `..` climbs.
  leading_authority = 32,    // `//host/path` is read as a URL.
  blank_is_a_segment = 64,   // `%20` or `;x` fills a placeholder, as in Express.
};

/// A PHP app routes what follows it, at the root or in a folder.
bool is_front_controller(std::string_view segment) { return iequals(segment, "index.php"); }

unsigned liberties_that_matter(std::string_view path) {
  static constexpr ByteSet kOrdinary = ByteSet::alphanumeric_and("/-_");
  if (kOrdinary.has_all(path) && !path.starts_with("//")) return 0;
  std::string plain;
  percent_decode(path, Plus::kept, plain);
  const auto slashes = [](std::string_view text) {
    return std::ranges::count(text, '/') + std::ranges::count(text, '\\');
  };
  unsigned liberties = slashes(plain) != slashes(path) ? split_at_encoded_slash : 0U;
  if (contains(plain, '\\')) liberties |= split_at_backslash;
  std::ranges::replace(plain, '\\', '/');
  if (contains(plain, "/.") || contains(plain, "..")) {
    liberties |= resolve_dots;
    if (contains(plain, ';')) liberties |= dots_may_have_params;
    if (contains(plain, "//") || contains(plain, "/;")) liberties |= dots_skip_empty;
  }
  if (plain.starts_with("//")) liberties |= leading_authority;
  const auto opens_blank = [](char a, char b) { return a == '/' && (b == ';' || is_blank(b)); };
  if (std::ranges::adjacent_find(plain, opens_blank) != plain.end()) liberties |= blank_is_a_segment;
  return liberties;
}

}  // namespace

void PathReader::read(std::string_view path, FunctionRef<void(Segments)> visit) {
  const unsigned all = liberties_that_matter(path);
  for (unsigned liberties = all;; liberties = (liberties - 1) & all) {
    split(path, liberties);
    visit(segments_);
    const auto controller = std::ranges::find_if(segments_, is_front_controller);
    if (controller != segments_.end()) {
      segments_.erase(controller);
      visit(segments_);
    }
    if (liberties == 0) return;
  }
}

void PathReader::split(std::string_view path, unsigned liberties) {
  segments_.clear();
  decoded_.clear();
  decoded_.reserve(path.size());  // Segments point into it, so it must not move.
  const auto decode = [&](std::string_view text) {
    if (!contains(text, '%')) return text;
    const std::size_t start = decoded_.size();
    percent_decode(text, Plus::kept, decoded_);
    return std::string_view(decoded_).substr(start);
  };
  const bool decode_first = (liberties & split_at_encoded_slash) != 0;
  const auto is_separator = [&](char c) { return c == '/' || (c == '\\' && (liberties & split_at_backslash) != 0); };
  bool in_authority = (liberties & leading_authority) != 0;
  for (std::string_view rest = decode_first ? decode(path) : path; !rest.empty();) {
    const std::string_view piece(rest.begin(), std::ranges::find_if(rest, is_separator));
    rest.remove_prefix(std::min(rest.size(), piece.size() + 1));
    if (in_authority) {
      in_authority = piece.empty();
    } else {
      add(decode_first ? piece : decode(piece), liberties);
    }
  }
  std::erase(segments_, std::string_view());
}

void PathReader::add(std::string_view written, unsigned liberties) {
  const std::string_view segment = trim(before(before(written, ';'), '\0'));
  const std::string_view dots = (liberties & dots_may_have_params) != 0 ? segment : written;
  if ((liberties & resolve_dots) != 0 && (dots == "." || dots == "..")) {
    if (dots == ".." && !segments_.empty()) segments_.pop_back();
  } else if (segment.empty() && !written.empty() && (liberties & blank_is_a_segment) != 0) {
    segments_.push_back(written);
  } else if (!segment.empty() || (liberties & (resolve_dots | dots_skip_empty)) == resolve_dots) {
    segments_.push_back(segment);
  }
}

PathPattern PathPattern::parse(std::string_view written) {
  PathPattern pattern{std::string(written), {}};
  while (!written.empty()) {
    const std::string_view piece = take_until(written, '/');
    if (piece.empty()) continue;
    Segment& segment = pattern.segments.emplace_back();
    segment.is_placeholder = piece.starts_with('{') && piece.ends_with('}');
    if (segment.is_placeholder) {
      segment.text = piece.substr(1, piece.size() - 2);
    } else {
      std::string decoded;
      percent_decode(piece, Plus::kept, decoded);
      fold(decoded, segment.text);
    }
  }
  return pattern;
}

std::size_t PathPattern::position_of(std::string_view name) const {
  const auto found =
      std::ranges::find_if(segments, [&](const Segment& s) { return s.is_placeholder && s.text == name; });
  return found == segments.end() ? npos : found - segments.begin();
}

bool PathPattern::covers(const PathPattern& other) const {
  return segments.size() <= other.segments.size() &&
         std::equal(segments.begin(), segments.end(), other.segments.begin(),
                    [](const Segment& mine, const Segment& theirs) { return mine.is_placeholder || mine == theirs; });
}

std::string_view without_format(std::string_view segment) {
  const std::size_t dot = segment.rfind('.');
  const bool is_format = dot != npos && dot > 0 && lists("json,xml,html,js,csv,txt", segment.substr(dot + 1));
  return is_format ? segment.substr(0, dot) : segment;
}

}  // namespace stile
