#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rules/reply.hpp"
#include "rules/request/address.hpp"
#include "rules/request/param_name.hpp"

namespace stile {

enum class Source { ip, request, param, header, cookie, segment };
enum class Form { text, exact, phone, email, mailbox, number, ip };
enum class Missing { refuse, skip, ip, left_to_the_kind };

/// Whom a rule counts, and where a request says so.
struct Key {
  std::string name;
  int line = 0;
  Source source = Source::ip;
  std::vector<ParamName> names;  ///< What the source reads; for a fingerprint, the fields that it ignores.
  Form form = Form::exact;
  std::string region;
  std::optional<ParamName> country_param;
  int ipv6_prefix = 64;
  Missing missing = Missing::refuse;
  std::optional<ReplyTemplate> refuse;

  [[nodiscard]] bool needs_body() const { return source == Source::param || source == Source::request; }
  [[nodiscard]] bool is_secret() const { return source == Source::header || source == Source::cookie; }
  /// "parameter 'phone'", for a client to read.
  [[nodiscard]] std::string label() const;
};

/// What one request gives for a key.
struct Value {
  const Key* key = nullptr;
  std::string text;          ///< In its normal form. Empty if it is absent or has a problem.
  std::string problem;       ///< As in "is invalid: ...".
  Address address;           ///< The whole address, for a key of that form.
  bool is_stand_in = false;  ///< The client's address, in place of a missing value.

  [[nodiscard]] bool is_absent() const { return text.empty() && problem.empty(); }
  void reset(const Key& of);
  void set_address(const Address& whole);
};

/// Sets `value` to the normal form of `written`, or to its problem. `calling_code` is that of `country_param`.
void normalise(std::string_view written, Value& value, std::string_view calling_code = {});

}  // namespace stile
