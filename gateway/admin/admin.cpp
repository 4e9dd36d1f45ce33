#include "gateway/admin/admin.hpp"

#include <sodium.h>

#include "gateway/admin/api.hpp"
#include "rules/embedded.hpp"
#include "rules/text/digest.hpp"

namespace stile {

std::span<const EmbeddedFile> dashboard_files();

namespace {

constexpr std::size_t kMostConnections = 256;

std::optional<Reply> dashboard_file(std::string_view path) {
  const std::string_view name = path == "/" ? "index.html" : path.substr(1);
  const auto files = dashboard_files();
  const auto file = std::ranges::find(files, name, &EmbeddedFile::name);
  if (file == files.end()) return std::nullopt;
  Reply reply = admin_reply(name.ends_with(".html")  ? "text/html; charset=utf-8"
                            : name.ends_with(".css") ? "text/css; charset=utf-8"
                            : name.ends_with(".svg") ? "image/svg+xml"
                                                     : "text/javascript; charset=utf-8",
                            std::string(file->content));
  reply.headers +=
      "Content-Security-Policy: default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'\r\n"
      "Referrer-Policy: no-referrer\r\n";
  return reply;
}

}  // namespace

Admin::Admin(Loop& loop, AdminHost& host, StoreClient& store)
    : loop_(loop), host_(host), store_(store), clients_(loop) {
  for (File& socket : listen_on(host.setup().config->admin->listen)) {
    acceptors_.emplace_back(loop, std::move(socket), [this](File accepted, const Address& peer) {
      if (clients_.size() < kMostConnections) serve(std::move(accepted), peer);
    });
  }
}

void Admin::drain(std::function<void()> done) {
  acceptors_.clear();
  clients_.drain(Clock::now(), std::move(done));
}

Detached Admin::serve(File socket, Address peer) {
  Client client(loop_, std::move(socket), peer);
  const ClientList::Entry entry(clients_, client);
  const Timeouts timeouts = host_.setup().config->timeouts;
  Incoming incoming;
  // There are few places here, and health checks need one.
  Duration idle = std::min(timeouts.header, timeouts.idle);
  for (bool goes_on = client.is_open; goes_on; goes_on = co_await incoming.finish()) {
    const HeadFinder::Result found = co_await client.await_head(std::exchange(idle, timeouts.idle), timeouts);
    if (found == HeadFinder::Result::incomplete) break;
    const std::optional<Refusal> malformed = incoming.start(client, found, timeouts.body);
    Task<> reply = malformed ? send_problem(incoming, *malformed) : answer(incoming);
    co_await reply;
  }
}

std::optional<Refusal> Admin::authorise(const Request& request) const {
  const auto& admin = host_.setup().config->admin;
  if (!admin || admin->token.empty()) return Refusal{403, "The API is off: give 'admin' a 'token'."};
  std::string_view credentials = header_value(request.headers, "Authorization");
  const bool is_bearer = iequals(take_until(credentials, ' '), "Bearer");
  const Digest given = digest_of({trim(credentials)});
  if (is_bearer && sodium_memcmp(given.data(), digest_of({admin->token}).data(), given.size()) == 0)
    return std::nullopt;
  return Refusal{401, "Send the admin token as 'Authorization: Bearer TOKEN'."};
}

Task<> Admin::answer(Incoming& incoming) {
  const std::string_view path = incoming.request.path;
  if (path.starts_with("/api/")) {
    const std::optional<Refusal> refusal = authorise(incoming.request);
    if (refusal) co_return co_await send_problem(incoming, *refusal);
    co_return co_await answer_api(incoming, host_, store_);
  }
  std::optional<Reply> reply = dashboard_file(path);
  if (path == "/healthz" || path == "/readyz") {
    const bool is_fine = path == "/healthz" || host_.is_ready();
    reply = admin_reply("text/plain", is_fine ? "ok\n" : "starting or draining\n");
    reply->status = is_fine ? 200 : 503;
  } else if (path == "/metrics") {
    const Stats stats = co_await host_.gather_stats();
    reply =
        admin_reply("text/plain; version=0.0.4; charset=utf-8", metrics_text(host_, stats, store_.store().health()));
  }
  const Refusal not_found{404, "The admin listener has no such page."};
  if (!reply) co_return co_await send_problem(incoming, not_found);
  co_await incoming.send(*reply);
}

}  // namespace stile
