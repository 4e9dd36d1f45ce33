#include "rules/text/percent.hpp"

namespace stile {

bool percent_decode(std::string_view text, Plus plus, std::string& out) {
  bool well_formed = true;
  const std::size_t start = out.size();
  out.resize(start + text.size());
  char* next = out.data() + start;
  for (std::size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (c == '+' && plus == Plus::is_space) {
      c = ' ';
    } else if (c == '%') {
      unsigned char byte = 0;
      const char* digits = text.data() + at + 1;
      if (at + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
        c = static_cast<char>(byte);
        at += 2;
      } else {
        well_formed = false;
      }
    }
    *next++ = c;
  }
  out.resize(next - out.data());
  return well_formed;
}

void percent_encode(std::string_view text, const ByteSet& plain, std::string& out) {
  if (plain.has_all(text)) {
    out += text;
    return;
  }
  constexpr std::string_view kHex = "0123456789ABCDEF";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (plain.has(c)) {
      out += c;
    } else {
      out += {'%', kHex[byte / 16], kHex[byte % 16]};
    }
  }
}

std::string printable(std::string_view text) {
  static constexpr ByteSet kPrintable = ByteSet::alphanumeric_and(" !\"#$&'()*+,-./:;<=>?@[\\]^_`{|}~");
  std::string out;
  percent_encode(text, kPrintable, out);
  return out;
}

}  // namespace stile
