#include "rules/request/fingerprint.hpp"

#include <vector>

#include "rules/request/form.hpp"
#include "rules/request/multipart.hpp"
#include "rules/text/percent.hpp"

namespace stile {
namespace {

// Sorting millions of tiny fields would take seconds and many times the body's size.
constexpr std::size_t kMostSorted = 100'000;

/// Named values in any order. Those with one name keep their order, which an app reads as a list.
class Fields {
 public:
  void add(std::string_view name, std::string_view tag, std::string_view content) {
    const std::size_t start = text_.size();
    append_sized(name);
    const std::size_t name_size = text_.size() - start;
    append_sized(tag);
    // Hashing a large value here saves copying it twice.
    constexpr std::size_t kLongestCopied = 1024;
    text_ += content.size() > kLongestCopied ? 'h' : 'v';
    append_sized(content.size() > kLongestCopied ? bytes_of(digest_of({content})) : content);
    entries_.push_back(
        {static_cast<Size>(start), static_cast<Size>(name_size), static_cast<Size>(text_.size() - start)});
  }

  Digest digest() {
    const std::string_view text = text_;
    std::stable_sort(entries_.begin(), entries_.end(), [&](const Entry& a, const Entry& b) {
      return text.substr(a.start, a.name_size) < text.substr(b.start, b.name_size);
    });
    std::string sorted;
    sorted.reserve(text.size());
    for (const Entry& entry : entries_) sorted += text.substr(entry.start, entry.size);
    return digest_of({sorted});
  }

 private:
  using Size = std::uint32_t;
  struct Entry {
    Size start;
    Size name_size;
    Size size;
  };

  void append_sized(std::string_view piece) { append(text_, Decimal(piece.size()), ":", piece); }

  std::string text_;
  std::vector<Entry> entries_;
};

bool is_ignored_in_form(std::string_view name, std::span<const ParamName> ignored) {
  if (ignored.empty()) return false;
  FormName field;
  field.read(name);
  return std::ranges::any_of(ignored, [&](const ParamName& each) { return each.relation_to(field) != Relation::none; });
}

Digest form_digest(std::string_view text, std::span<const ParamName> ignored) {
  if (static_cast<std::size_t>(std::ranges::count(text, '&')) >= kMostSorted) return digest_of({"bytes", text});
  Fields fields;
  std::string name;
  std::string value;
  read_form(text, [&](const FormField& field) {
    if (field.behind_semicolon) return;
    name.clear();
    value.clear();
    percent_decode(field.name, Plus::is_space, name);
    percent_decode(field.value, Plus::is_space, value);
    if (!is_ignored_in_form(name, ignored)) fields.add(name, "", value);
  });
  return fields.digest();
}

std::optional<Digest> multipart_digest(const Body& body, std::span<const ParamName> ignored) {
  Fields fields;
  const bool is_clear = read_multipart(body.text, body.type(), [&](const Part& part) {
    if (!is_ignored_in_form(part.name, ignored)) fields.add(part.name, part.filename, part.content);
  });
  return is_clear ? std::optional(fields.digest()) : std::nullopt;
}

/// Digests each container when it ends, so that the work is linear however the document nests.
class JsonDigest {
 public:
  void add(const JsonValue& value) {
    close_down_to(value.path.size() + 1);
    const std::string_view name = value.path.empty() ? "" : value.path.back().key;
    const char tag = static_cast<char>('0' + static_cast<int>(value.type));
    if (value.type == JsonType::array || value.type == JsonType::object) {
      open_.push_back({std::string(name), tag, {}});
    } else {
      open_.back().members.add(name, {&tag, 1}, value.text);
    }
  }

  Digest digest() {
    close_down_to(1);
    return open_.back().members.digest();
  }

 private:
  struct Container {
    std::string name;
    char tag = 0;
    Fields members;
  };

  void close_down_to(std::size_t depth) {
    for (; open_.size() > depth; open_.pop_back()) {
      Container& last = open_.back();
      open_[open_.size() - 2].members.add(last.name, {&last.tag, 1}, bytes_of(last.members.digest()));
    }
  }

  std::vector<Container> open_{1};
};

std::optional<Digest> json_digest(std::string_view text, std::span<const ParamName> ignored) {
  JsonDigest document;
  std::vector<JsonSearch> searches(ignored.begin(), ignored.end());
  std::size_t ignoring_below = npos;
  std::size_t values = 0;
  const JsonResult result = read_json(text, [&](const JsonValue& value) {
    if (value.path.size() > ignoring_below || ++values > kMostSorted) return;
    bool is_ignored = false;
    for (JsonSearch& search : searches) is_ignored |= search.relation_to(value.path) != Relation::none;
    ignoring_below = is_ignored ? value.path.size() : npos;
    if (!is_ignored) document.add(value);
  });
  return result == JsonResult::valid && values <= kMostSorted ? std::optional(document.digest()) : std::nullopt;
}

Digest body_digest(const Body& body, std::span<const ParamName> ignored) {
  std::optional<Digest> digest;
  if (body.is_json) {
    digest = json_digest(body.text, ignored);
  } else if (body.is_multipart) {
    digest = multipart_digest(body, ignored);
  } else if (body.text.empty() || (body.is_form && !body.type().main.empty())) {
    digest = form_digest(body.text, ignored);
  }
  return digest ? *digest : digest_of({"bytes", body.text});
}

}  // namespace

Digest fingerprint(const Request& request, const Body& body, std::span<const ParamName> ignored) {
  std::string path;
  percent_decode(request.path, Plus::kept, path);
  return digest_of({request.method, lowered(host_name(request.host)), path,
                    bytes_of(form_digest(request.query, ignored)), bytes_of(body_digest(body, ignored))});
}

}  // namespace stile
