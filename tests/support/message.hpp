#pragma once

#include <string>

#include "tests/support/connection.hpp"
#include "tests/support/system.hpp"

namespace e2e {

/// A request or a reply as it came over the wire.
struct Message {
  /// The first line with this name, in any case, or "(none)".
  [[nodiscard]] std::string header(const std::string& name) const;
  [[nodiscard]] bool has(const std::string& name) const { return header(name) != "(none)"; }

  std::string head;
  std::string method;
  std::string target;
  int status = 0;  ///< Zero if no reply came.
  std::string body;
  std::string trailers;
  bool is_whole = false;
};

Message read_head(Connection& connection);
void read_body(Connection& connection, Message& message);
Message read_message(Connection& connection);

/// Each of `headers` is "Name: value". Host, a form's Content-Type and the length are added unless they are given.
std::string request_text(const std::string& method, const std::string& target, const std::string& body = "",
                         const Words& headers = {});
std::string reply_text(int status, const std::string& body = "", const Words& headers = {});
/// One chunk, or for an empty piece the last.
std::string chunk(const std::string& piece);

/// Bytes in which a lost, repeated or moved piece shows.
std::string noise(std::size_t size);

/// The value at a JSON pointer such as "/rules/0/name": a string as it is, anything else as JSON, or "(none)".
std::string json_at(const std::string& json, const std::string& pointer);
Words lines_of(const std::string& text);

}  // namespace e2e
