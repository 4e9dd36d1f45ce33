#include "rules/request/body.hpp"

#include "rules/request/content_coding.hpp"

namespace stile {
namespace {

/// Looks past spaces, byte order marks and the NULs of UTF-16, all of which some JSON parser skips.
bool opens_like_json(std::string_view text) {
  using namespace std::string_view_literals;
  static constexpr ByteSet kSkipped(" \t\r\n\0\xEF\xBB\xBF\xFE\xFF"sv);
  const auto* opening = std::ranges::find_if_not(text, [](char c) { return kSkipped.has(c); });
  if (opening == text.end() || *opening == '{') return opening != text.end();
  const auto* next = std::find_if_not(opening + 1, text.end(), [](char c) { return kSkipped.has(c); });
  return *opening == '[' && next != text.end() && *next == '{';
}

}  // namespace

Body::Type::Type(std::string_view its_text) : declared(its_text), params(HeaderParams::parse(declared)) {
  if (!params) return;
  const std::string_view main = params->main;
  charset = charset_of(*params);
  is_form = main.empty() || main.starts_with("application/x-www-form-urlencoded");
  is_multipart = main.starts_with("multipart/");
  is_json = contains(main, "json");
  is_other_structure = !is_form && (main.ends_with("xml") || contains(main, "yaml") || contains(main, "cbor") ||
                                    contains(main, "msgpack"));
}

Body::Body(Headers headers, std::string_view sent, std::size_t limit) : text(sent) {
  if (sent.empty()) return;
  const Decoding decoding = decode_content(headers, limit, text, inflated_);
  is_too_large = decoding == Decoding::too_large;
  if (decoding == Decoding::done) {
    if (text.data() != sent.data()) compressed = sent;
    classify(headers);
  } else {
    text = sent;
    unreadable = "the body's Content-Encoding is not one whole gzip or deflate stream";
  }
}

void Body::classify(Headers headers) {
  std::optional<std::string_view> declared;
  for (const auto& [name, value] : headers) {
    if (!is_header_named(name, "Content-Type")) continue;
    if (declared.value_or(value) != value || !is_spelled_with_dashes(name))
      unreadable = "the body has two Content-Types";
    declared = value;
  }
  // Most requests declare what the one before did.
  thread_local std::shared_ptr<const Type> last;
  if (!last || last->declared != declared.value_or("")) last = std::make_shared<Type>(declared.value_or(""));
  if (!last->params) unreadable = "the body's Content-Type is malformed";
  if (!unreadable.empty()) return;

  type_ = last;
  charset = type_->charset;
  is_form = type_->is_form;
  is_multipart = type_->is_multipart;
  is_json = type_->is_json || opens_like_json(text);
  is_other_structure = type_->is_other_structure && !is_json;
  // In GBK and its kind, a character's second byte can swallow the backslash of an escape.
  const bool is_risky = charset == Charset::foreign || (charset != Charset::utf8 && is_json && !is_ascii(text));
  if (is_risky && (is_form || is_multipart || is_json || is_other_structure)) {
    unreadable = "the body's charset is not UTF-8";
  }
}

}  // namespace stile
