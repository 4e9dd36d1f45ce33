#include "rules/request/params.hpp"

#include "rules/request/form.hpp"
#include "rules/request/multipart.hpp"
#include "rules/text/percent.hpp"

namespace stile {
namespace {

constexpr std::string_view kNested = "is ambiguous: it is an array or an object, or lies inside an array";
constexpr std::string_view kOtherCharset = "is ambiguous: its charset is not UTF-8";

bool reads_as_utf8(Charset charset, std::string_view value) {
  return charset == Charset::utf8 || (charset == Charset::ascii_superset && is_ascii(value));
}

class Search {
 public:
  Search(std::span<const ParamName* const> names, FunctionRef<void(const Sighting&)> visit)
      : names_(names), visit_(visit) {}

  void in_form(std::string_view text, Charset charset) {
    read_form(text, [&](const FormField& field) {
      for_each_named(field.name, [&](std::size_t name) {
        decoded_.clear();
        std::string_view problem;
        if (!percent_decode(field.value, Plus::is_space, decoded_)) problem = "is invalid: it has a malformed % escape";
        if (!reads_as_utf8(charset, decoded_)) problem = kOtherCharset;
        if (field.behind_semicolon || contains(field.value, ';')) problem = "is ambiguous: a ';' may separate fields";
        visit_({name, decoded_, false, problem});
      });
    });
  }

  void in_multipart(const Body& body) {
    const bool is_clear = read_multipart(body.text, body.type(), [&](const Part& part) {
      for_each_named(part.name, [&](std::size_t name) {
        std::string_view problem;
        if (!reads_as_utf8(std::max(part.charset, body.charset), part.content)) problem = kOtherCharset;
        if (part.is_file || part.is_encoded) problem = "is ambiguous: it is a file or an encoded part";
        visit_({name, part.content, false, problem});
      });
    });
    if (!is_clear) spoil_all("cannot be read: the multipart body is malformed");
  }

  void in_json(std::string_view text) {
    thread_local std::vector<JsonSearch> searches;
    searches.clear();
    for (const ParamName* name : names_) searches.emplace_back(*name);
    const JsonResult result = read_json(text, [&](const JsonValue& value) {
      for (std::size_t name = 0; name < names_.size(); ++name) {
        const Relation relation = searches[name].relation_to(value.path);
        if (relation != Relation::none)
          visit_(relation == Relation::same ? json_sighting(name, value) : spoilt(name, kNested));
      }
    });
    if (result == JsonResult::invalid) spoil_all("cannot be read: the body is not valid JSON");
    if (result == JsonResult::too_deep) spoil_all("cannot be read: the JSON body is nested more than 128 deep");
  }

  /// For text that stile does not parse, and an app may.
  void spoil_mentioned(std::string_view text, std::string_view problem) {
    const std::string lower = lowered(text);
    for (std::size_t name = 0; name < names_.size(); ++name) {
      if (contains(lower, names_[name]->leaf())) visit_(spoilt(name, problem));
    }
  }

  /// Most apps ignore Content-Encoding, and find a field that stands as plain text among the compressed bytes.
  void in_compressed(const Body& body) {
    if (body.is_form) in_form(body.compressed, body.charset);
    if (body.is_multipart && contains(lowered(body.compressed), "content-disposition")) {
      spoil_mentioned(body.compressed, "is ambiguous: the body has parts whether it is decompressed or not");
    }
  }

  void spoil_all(std::string_view problem) {
    for (std::size_t name = 0; name < names_.size(); ++name) visit_(spoilt(name, problem));
  }

 private:
  static Sighting spoilt(std::size_t name, std::string_view problem) { return {name, {}, false, problem}; }

  static Sighting json_sighting(std::size_t name, const JsonValue& value) {
    switch (value.type) {
      case JsonType::null: return {name, {}, false, {}};
      case JsonType::string: return {name, value.text, false, {}};
      case JsonType::number: return {name, value.text, value.text.find_first_of(".eE") != npos, {}};
      case JsonType::boolean: return spoilt(name, "is invalid: it is a boolean");
      case JsonType::broken_string: return spoilt(name, "is invalid: it has a malformed escape");
      default: return spoilt(name, kNested);
    }
  }

  void for_each_named(std::string_view encoded_name, FunctionRef<void(std::size_t)> found) {
    if (!field_.read_if_plain(encoded_name)) {
      decoded_.clear();
      percent_decode(encoded_name, Plus::is_space, decoded_);
      field_.read(decoded_);
    }
    for (std::size_t name = 0; name < names_.size(); ++name) {
      const Relation relation = names_[name]->relation_to(field_);
      if (relation == Relation::same) found(name);
      if (relation == Relation::nested) visit_(spoilt(name, kNested));
    }
  }

  std::span<const ParamName* const> names_;
  FunctionRef<void(const Sighting&)> visit_;
  std::string decoded_;
  FormName field_;
};

}  // namespace

void find_params(std::span<const ParamName* const> names, std::string_view query, const Body& body,
                 FunctionRef<void(const Sighting&)> visit) {
  Search search(names, visit);
  search.in_form(query, Charset::utf8);
  if (!body.unreadable.empty()) return search.spoil_all(concat("cannot be read: ", body.unreadable));
  if (body.is_form) search.in_form(body.text, body.charset);
  if (body.is_multipart) search.in_multipart(body);
  if (body.is_json) search.in_json(body.text);
  if (body.is_other_structure)
    search.spoil_mentioned(body.text, "cannot be read: the body is not a form, multipart or JSON");
  if (!body.compressed.empty()) search.in_compressed(body);
}

}  // namespace stile
