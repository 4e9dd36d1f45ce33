#include "rules/reply.hpp"

#include "rules/text/fill.hpp"
#include "rules/text/json_writer.hpp"

namespace stile {
namespace {

void append_html_text(std::string& out, std::string_view text) {
  for (const char c : text) out += c == '<' ? "&lt;" : c == '&' ? "&amp;" : std::string_view(&c, 1);
}

void render_page(const Refusal& refusal, Reply& reply) {
  const std::string_view title = reason_phrase(refusal.status);
  reply.headers += "Content-Type: text/html; charset=utf-8\r\n";
  append(reply.body, R"(<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>)",
         title,
         "</title><style>:root{color-scheme:light dark}body{font:1.1rem/1.5 system-ui,sans-serif;max-width:32rem;"
         "margin:20vh auto;padding:0 1rem}</style><h1>",
         title, "</h1><p>");
  append_html_text(reply.body, refusal.detail);
  if (refusal.retry_after) append(reply.body, " Try again in ", roughly(*refusal.retry_after), ".");
  reply.body += "</p></html>\n";
}

void render_problem(const Refusal& refusal, Reply& reply) {
  reply.headers += "Content-Type: application/problem+json\r\n";
  // Every request of a flood comes here, and only the detail can need escaping.
  append(reply.body, R"({"title":")", reason_phrase(refusal.status), R"(","status":)", Decimal(reply.status),
         R"(,"detail":)");
  JsonWriter(reply.body).value(refusal.detail);
  if (refusal.retry_after) append(reply.body, R"(,"retry_after":)", Decimal(whole_seconds(*refusal.retry_after)));
  reply.body += "}\n";
}

void apply(const ReplyTemplate& custom, std::string_view retry_after, Reply& reply) {
  fill(custom.headers, {{"{retry_after}", retry_after}}, reply.headers);
  if (!custom.body) return;
  append_header(reply.headers, "Content-Type", custom.type);
  fill(*custom.body, {{"{retry_after}", retry_after}}, reply.body);
}

}  // namespace

Reply Reply::from_stored(std::string_view stored) {
  constexpr std::size_t kStatusLine = 5;
  const std::size_t end = find_text(stored, "\r\n\r\n") + 2;
  return {static_cast<int>(parse_whole(stored.substr(0, 3)).value_or(500)),
          std::string(stored.substr(kStatusLine, end - kStatusLine)), std::string(stored.substr(end + 2)), true};
}

void render(const Refusal& refusal, Headers request_headers, Reply& reply) {
  const ReplyTemplate* custom = refusal.custom;
  const Decimal retry_after(whole_seconds(refusal.retry_after.value_or(0ms)));
  reply.status = refusal.final_status();
  reply.body.clear();
  reply.is_apps = false;
  reply.headers = "Cache-Control: no-store\r\n";
  if (!refusal.rule.empty()) append_header(reply.headers, "Stile-Rule", refusal.rule);
  if (refusal.retry_after &&
      (custom == nullptr || !contains(concat("\n", lowered(custom->headers)), "\nretry-after:"))) {
    append_header(reply.headers, "Retry-After", retry_after);
  }
  if (custom != nullptr) apply(*custom, retry_after, reply);
  if (custom != nullptr && custom->body) return;
  if (contains(header_value(request_headers, "Accept"), "text/html")) return render_page(refusal, reply);
  render_problem(refusal, reply);
}

void render_accept(const ReplyTemplate& accept, Reply& reply) {
  reply.status = accept.status.value_or(200);
  reply.body.clear();
  reply.is_apps = false;
  reply.headers = "Cache-Control: no-store\r\n";
  apply(accept, "0", reply);
}

void append_cors_headers(std::span<const std::string> origins, Headers request_headers, Reply& reply) {
  if (origins.empty()) return;
  const std::string_view origin = header_value(request_headers, "Origin");
  if (std::ranges::any_of(origins, [&](const std::string& allowed) { return iequals(allowed, origin); })) {
    std::vector<std::string_view> names;
    for (const Header& header : split_header_lines(reply.headers)) names.push_back(header.name);
    append_header(reply.headers, "Access-Control-Expose-Headers", join(names, ", "));
    append_header(reply.headers, "Access-Control-Allow-Origin", origin);
    reply.headers += "Access-Control-Allow-Credentials: true\r\n";
  }
  reply.headers += "Vary: Origin\r\n";
}

std::string_view reason_phrase(int status) {
  switch (status) {
    case 200: return "OK";
    case 400: return "Bad Request";
    case 401: return "Unauthorized";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 408: return "Request Timeout";
    case 409: return "Conflict";
    case 413: return "Content Too Large";
    case 422: return "Unprocessable Content";
    case 429: return "Too Many Requests";
    case 431: return "Request Header Fields Too Large";
    case 501: return "Not Implemented";
    case 502: return "Bad Gateway";
    case 503: return "Service Unavailable";
    case 504: return "Gateway Timeout";
    default: return "";
  }
}

}  // namespace stile
