#include "gateway/exchange.hpp"

#include "gateway/callout.hpp"
#include "gateway/http/forwarded_head.hpp"

namespace stile {
namespace {

const Refusal kNotSent{502, "The message could not be sent."};

bool is_idempotent(std::string_view method) {
  return method == "GET" || method == "HEAD" || method == "OPTIONS" || method == "PUT" || method == "DELETE";
}

}  // namespace

// The numbers are the steps of "The life of a request" in docs/.
Task<> Exchange::run() {
  const Config& config = site_->config;
  const Request& request = incoming_.request;

  // 1. Find the rules that match, and the app.
  plan_.match(config, request);
  const auto route = plan_.route(config, request);

  if (!plan_.matches().empty()) {
    // 2. Read the body, if a key or a guard needs it.
    Fault fault = Fault::none;
    if (plan_.body_need() != Plan::BodyNeed::none) fault = co_await incoming_.read_body(config.max_body);
    if (incoming_.has_heavy_body()) co_await wait_for_turn_to_parse();

    // 3. Read the keys, and try the deny rules.
    const std::optional<Refusal> refusal = read_keys(fault);
    if (refusal) co_return co_await refuse(*refusal);

    // 4 and 5. Redis deals with repeats, then tests the limits, then the guards.
    const Verdict verdict = co_await admission_.admit(plan_.checks(), incoming_.client());
    if (verdict.type == Verdict::Type::replay) co_return co_await replay(verdict.by->admit.answer.text);
    if (verdict.type != Verdict::Type::admit) co_return co_await refuse(verdict.refusal(config));
  }

  // 6 and 7. The app answers, or a rule does in its place. Outcomes are recorded before the client has the whole reply.
  admission_.trial.add_effects(effects_);
  if (effects_.accept != nullptr) co_return co_await accept();
  const Refusal no_route{404, "No app serves this host and path."};
  if (!route) co_return co_await fail(Outcome::undelivered, no_route);
  co_await forward(site_->routes[*route]);
}

// A large body takes the thread for up to a third of a second. Between two of them the loop must have time for the
// other requests, and to renew their locks.
Task<> Exchange::wait_for_turn_to_parse() {
  Waker& waker = incoming_.client().waker;
  while (Loop::read_clock_again() < bench_.rests_until && !waker.is_cancelled())
    co_await waker.until(bench_.rests_until);
}

std::optional<Refusal> Exchange::read_keys(Fault fault) {
  Spool& spool = incoming_.spool;
  const std::string_view body = fault == Fault::none ? spool.map() : "";
  if (spool.has_failed()) fault = Fault::no_room_for_body;
  // A shadow rule changes no request, so it only misses one whose body cannot be kept.
  const bool is_excused = plan_.body_need() == Plan::BodyNeed::for_shadow_rules &&
                          (fault == Fault::body_too_large || fault == Fault::no_room_for_body);
  if (fault != Fault::none && !is_excused) return refusal_for(fault, site_->config);
  const Time began = Loop::now();
  const auto refusal = plan_.prepare(incoming_.request, is_excused ? std::nullopt : std::optional(body), bench_.random);
  spool.unmap();
  const Clock::duration took = incoming_.has_heavy_body() ? Loop::read_clock_again() - began : 0ms;
  if (took > 2ms) {
    bench_.rests_until = Loop::now() + std::max<Clock::duration>(took / 8, 1ms);
    bench_.store.excuse(took);
  }
  return refusal;
}

Task<> Exchange::forward(Pool& pool) {
  const Config& config = site_->config;
  write_head();
  const bool may_be_resent = !plan_.is_enforced() && is_idempotent(incoming_.request.method);
  const AppCall::Terms terms{pool,       site_->setup.client_tls, config.timeouts,     incoming_.client().waker,
                             &incoming_, may_be_resent,           admission_.not_after};
  const Time start = Loop::now();
  Fault fault = co_await call_.start(terms, head_);
  time_in_app_ = Loop::now() - start;
  if (fault != Fault::none) {
    call_.finish();
    const Outcome outcome = call_.is_delivered() ? Outcome::unknown : Outcome::undelivered;
    const Refusal refusal = refusal_for(fault, config);
    co_return co_await fail(outcome, refusal);
  }
  bench_.stats.app.add(time_in_app_);

  relay_.start();
  std::optional<Outcome> sent;
  if (!effects_.callouts.empty()) sent = co_await call_out(true);
  if (sent.value_or(Outcome::success) != Outcome::success) {
    call_.finish();
    co_return co_await fail(*sent, kNotSent);
  }
  fault = co_await relay_.run(sent);
  if (fault == Fault::none && incoming_.status == 101) tunnel_ = call_.take_link();
  call_.finish();
  if (fault == Fault::none) co_return;
  refusal_ = refusal_for(fault, config);
  if (incoming_.status == 0) co_await refuse(refusal_);
}

void Exchange::write_head() {
  const Request& request = incoming_.request;
  const Client& client = incoming_.client();
  HeadChanges changes;
  changes.peer = client.peer;
  changes.is_peer_trusted = is_peer_trusted_;
  changes.is_tls = client.stream.is_tls();
  changes.client_ip_header = site_->config.forwarding.client_ip_header;
  if (!brings_request_id_) changes.request_id = request_id_;
  if (plan_.is_enforced() && request.is_preflight()) changes.preflight_of = &site_->config;
  changes.needs_readable_reply = admission_.trial.needs_readable_reply();
  write_forwarded_head(request, incoming_.target, changes, head_);
  head_ += effects_.app_headers;
  if (incoming_.wants_tunnel()) head_ += "Connection: Upgrade\r\nUpgrade: websocket\r\n";
  // Some apps merge trailers into the headers, which the rules have read already.
  incoming_.begin_feeding(head_, !plan_.is_enforced());
  head_ += "\r\n";
}

Task<> Exchange::accept() {
  const std::optional<Outcome> sent = co_await call_out(false);
  if (sent.value_or(Outcome::success) != Outcome::success) co_return co_await fail(*sent, kNotSent);
  render_accept(*effects_.accept, reply_);
  const std::vector<Header> headers = split_header_lines(reply_.headers);
  AppReply as_the_apps(reply_.status, headers);
  as_the_apps.end(reply_.body);
  co_await admission_.settle(admission_.trial.settle_by(as_the_apps, Outcome::success));
  co_await send_own_reply();
}

Task<std::optional<Outcome>> Exchange::call_out(bool app_has_answered) {
  std::optional<Outcome> outcome;
  for (const Callout& callout : effects_.callouts) {
    Outcome apps = Outcome::success;
    if (app_has_answered) apps = co_await relay_.outcome_by(callout.rule->judge);
    if (apps != Outcome::success) continue;
    admission_.trial.note_callout(*callout.rule);
    if (callout.rule->kind->calls_out == nullptr) {
      log_info(callout.body);
      continue;
    }
    outcome = co_await send_callout(callout, *site_, incoming_.client().waker);
    if (outcome != Outcome::success) break;
  }
  co_return outcome;
}

Task<> Exchange::fail(Outcome outcome, Refusal refusal) {
  co_await admission_.settle(admission_.trial.settle_all(outcome));
  co_await refuse(refusal);
}

Task<> Exchange::refuse(Refusal refusal) {
  refusal_ = refusal;
  render(refusal, incoming_.request.headers, reply_);
  return send_own_reply();
}

Task<> Exchange::replay(std::string_view stored) {
  reply_ = Reply::from_stored(stored);
  const std::string first_lines = std::exchange(reply_.headers, {});
  admission_.trial.append_quota_headers(reply_.headers);
  const bool has_quota = !reply_.headers.empty();
  for (const auto& [name, value] : split_header_lines(first_lines)) {
    if (!has_quota || !is_quota_header(name)) append_header(reply_.headers, name, value);
  }
  reply_.headers += "Idempotent-Replayed: true\r\n";
  return incoming_.send(reply_);
}

Task<> Exchange::send_own_reply() {
  admission_.trial.append_quota_headers(reply_.headers);
  append_header(reply_.headers, "X-Request-Id", request_id_);
  append_cors_headers(site_->config.cors_origins, incoming_.request.headers, reply_);
  return incoming_.send(reply_);
}

void Exchange::identify_client() {
  const Forwarding& forwarding = site_->config.forwarding;
  Request& request = incoming_.request;
  const Address& peer = incoming_.client().peer;
  is_peer_trusted_ = forwarding.look_behind_proxy(request);
  if (is_peer_trusted_) return;
  static std::atomic<bool> has_warned = false;
  if (has_warned.load(std::memory_order_relaxed) ||
      header_value(request.headers, forwarding.client_ip_header).empty() || !peer.is_private() ||
      has_warned.exchange(true)) {
    return;
  }
  std::string address;
  peer.append_to(address);
  log_warning(concat(address, " sends ", forwarding.client_ip_header,
                     " but is not among 'trusted_proxies', so all its "
                     "clients count as one; if it is your proxy, add it"));
}

void Exchange::choose_request_id() {
  static constexpr ByteSet kIdBytes = ByteSet::alphanumeric_and("-_.:/+=");
  const std::string_view own = header_value(incoming_.request.headers, "X-Request-Id");
  brings_request_id_ = !own.empty();
  if (brings_request_id_ && own.size() <= 128 && kIdBytes.has_all(own)) {
    request_id_ = own;
  } else {
    request_id_ = std::string_view(Decimal(bench_.random.quick() | 1ULL << 63, 16));
  }
}

void Exchange::record(Time started) {
  Stats& stats = bench_.stats;
  ++stats.replies_by_class[std::min(incoming_.status / 100, 5)];
  for (const Check* check : plan_.matches()) {
    RuleCounts& counts = *site_->counts[check->rule->id];
    ++counts.by_tally[static_cast<std::size_t>(check->tally)];
    if (check->outcome) ++counts.by_outcome[static_cast<std::size_t>(*check->outcome)];
    const bool is_refused = check->tally == Tally::refused || check->tally == Tally::shadow_refused;
    if (is_refused && check->is_decided && site_->config.admin) stats.most_refused.add(*check);
  }
  if (!bench_.access_log.is_on()) return;
  bench_.access_log.add({request_id_, incoming_.request, plan_, incoming_.status, refusal_.rule, refusal_.detail,
                         Loop::now() - started, admission_.time_in_redis, time_in_app_});
}

Task<bool> Exchange::serve(std::shared_ptr<Site> site, Client& client, HeadFinder::Result found) {
  const Time started = bench_.access_log.is_on() ? Loop::now() : Time();
  site_ = std::move(site);
  refusal_ = {};
  time_in_app_ = {};
  plan_.clear();
  admission_.reset(*site_);
  const std::optional<Refusal> malformed = incoming_.start(client, found, site_->config.timeouts.body);
  identify_client();
  choose_request_id();
  Task<> life = malformed ? refuse(*malformed) : run();
  co_await life;
  record(started);
  constexpr std::size_t kLargestKept = 8 << 10;
  has_grown_ = incoming_.has_heavy_body() || std::max({client.finder.size(), incoming_.spool.size(), relay_.copied(),
                                                       reply_.body.size()}) > kLargestKept;
  admission_.reset(*site_);
  site_.reset();
  if (tunnel_) co_return false;
  co_return co_await incoming_.finish();
}

}  // namespace stile
