#include "tests/support/message.hpp"

#include <rapidjson/pointer.h>
#include <rapidjson/writer.h>

#include <cstring>
#include <random>
#include <sstream>

namespace e2e {
namespace {

void read_chunks(Connection& connection, Message& message) {
  for (;;) {
    const std::string line = connection.read_through("\r\n");
    if (!line.ends_with("\r\n")) return;
    const std::size_t size = std::stoul(line, nullptr, 16);
    if (size == 0) break;
    message.body += connection.read(size);
    if (connection.read(2) != "\r\n") return;
  }
  std::string line;
  while ((line = connection.read_through("\r\n")).size() > 2) message.trailers += line;
  message.is_whole = line == "\r\n";
}

Message with_headers(const std::string& first_line, const Words& headers) {
  Message message;
  message.head = first_line + "\r\n";
  for (const std::string& header : headers) message.head += header + "\r\n";
  return message;
}

std::string framed(const Message& message, const std::string& body) {
  const bool is_framed = message.has("Content-Length") || message.has("Transfer-Encoding");
  return message.head + (is_framed ? "" : "Content-Length: " + std::to_string(body.size()) + "\r\n") + "\r\n" + body;
}

}  // namespace

std::string Message::header(const std::string& name) const {
  const std::string label = "\r\n" + name + ": ";
  const char* found = strcasestr(head.c_str(), label.c_str());
  return found == nullptr ? "(none)" : std::string(found + label.size(), std::strchr(found + 1, '\r'));
}

Message read_head(Connection& connection) {
  Message message;
  message.head = connection.read_through("\r\n\r\n");
  if (!message.head.ends_with("\r\n\r\n")) return message;
  std::istringstream words(message.head);
  if (std::string version; message.head.starts_with("HTTP/1.")) {
    words >> version >> message.status;
  } else {
    words >> message.method >> message.target;
  }
  return message;
}

void read_body(Connection& connection, Message& message) {
  if (message.header("Transfer-Encoding") == "chunked") return read_chunks(connection, message);
  if (message.has("Content-Length")) {
    const std::size_t length = std::stoul(message.header("Content-Length"));
    message.body = connection.read(length);
    message.is_whole = message.body.size() == length;
  } else if (message.status >= 200 && message.status != 204 && message.status != 304) {
    message.body = connection.read_to_end();
    message.is_whole = connection.end() == Connection::End::closed;
  } else {
    message.is_whole = message.status != 0 || !message.method.empty();
  }
}

Message read_message(Connection& connection) {
  Message message = read_head(connection);
  read_body(connection, message);
  return message;
}

std::string request_text(const std::string& method, const std::string& target, const std::string& body,
                         const Words& headers) {
  Message request = with_headers(method + " " + target + " HTTP/1.1", headers);
  if (!request.has("Host")) request.head += "Host: shop.test\r\n";
  if (body.empty() && method != "POST") return request.head + "\r\n";
  if (!request.has("Content-Type")) request.head += "Content-Type: application/x-www-form-urlencoded\r\n";
  return framed(request, body);
}

std::string reply_text(int status, const std::string& body, const Words& headers) {
  return framed(with_headers("HTTP/1.1 " + std::to_string(status) + " Fine", headers), body);
}

std::string chunk(const std::string& piece) {
  std::ostringstream text;
  text << std::hex << piece.size() << "\r\n" << piece << "\r\n";
  return text.str();
}

std::string noise(std::size_t size) {
  std::mt19937_64 random(size);
  std::string bytes(size + sizeof(std::uint64_t), '\0');
  for (std::size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
    const std::uint64_t word = random();
    std::memcpy(&bytes[at], &word, sizeof word);
  }
  bytes.resize(size);
  return bytes;
}

std::string json_at(const std::string& json, const std::string& pointer) {
  rapidjson::Document document;
  if (document.Parse<rapidjson::kParseValidateEncodingFlag>(json.c_str()).HasParseError()) return "not JSON: " + json;
  const rapidjson::Value* value = rapidjson::Pointer(pointer.c_str()).Get(document);
  if (value == nullptr) return "(none)";
  if (value->IsString()) return value->GetString();
  rapidjson::StringBuffer text;
  rapidjson::Writer<rapidjson::StringBuffer> writer(text);
  value->Accept(writer);
  return text.GetString();
}

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

}  // namespace e2e
