#pragma once

#include <rapidjson/writer.h>

#include <concepts>
#include <string>
#include <string_view>

#include "rules/text/concat.hpp"

namespace stile {

/// RapidJSON's writer, appending to a string: `json.begin_object().field("used", 3).end_object()`.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : sink_{&out}, writer_(sink_, &allocator_) {}

  /// Makes ready for another document, keeping its memory.
  void restart() { writer_.Reset(sink_); }

  JsonWriter& begin_object() { return after(writer_.StartObject()); }
  JsonWriter& end_object() { return after(writer_.EndObject()); }
  JsonWriter& begin_array() { return after(writer_.StartArray()); }
  JsonWriter& end_array() { return after(writer_.EndArray()); }
  JsonWriter& key(std::string_view name) { return value(name); }

  JsonWriter& value(std::string_view text) {
    // RapidJSON copies byte by byte, and most text has nothing to escape.
    static constexpr ByteSet kPlain = ByteSet::alphanumeric_and(" !#$%&'()*+,-./:;<=>?@[]^_`{|}~");
    if (kPlain.has_all(text)) {
      writer_.RawValue("", 0, rapidjson::kStringType);
      append(*sink_.out, "\"", text, "\"");
      return *this;
    }
    return after(writer_.String(text.data(), static_cast<rapidjson::SizeType>(text.size())));
  }
  JsonWriter& value(std::integral auto number) {
    if constexpr (std::same_as<decltype(number), bool>) return after(writer_.Bool(number));
    return after(writer_.Int64(static_cast<std::int64_t>(number)));
  }
  /// Text that is JSON already.
  JsonWriter& raw(std::string_view json) { return after(writer_.RawValue(json.data(), json.size(), {})); }

  template <class Value>
  JsonWriter& field(std::string_view name, const Value& content) {
    return key(name).value(content);
  }

 private:
  struct Sink {
    using Ch = char;
    void Put(char c) const { *out += c; }  // NOLINT(readability-identifier-naming)
    void Flush() const {}                  // NOLINT(readability-identifier-naming)
    std::string* out;
  };

  JsonWriter& after(bool /*writing to a string cannot fail*/) { return *this; }

  Sink sink_;
  rapidjson::CrtAllocator allocator_;  // Else the writer would allocate one.
  rapidjson::Writer<Sink> writer_;
};

}  // namespace stile
