#include "gateway/callout.hpp"

#include "gateway/upstream/app_call.hpp"

namespace stile {

Task<Outcome> send_callout(const Callout& callout, Site& site, Waker& waker) {
  const Url& url = *callout.rule->kind->calls_out;
  const std::string text =
      concat("POST ", url.target.starts_with('/') ? "" : "/", url.target, " HTTP/1.1\r\nHost: ", url.authority, "\r\n",
             callout.headers, "Content-Length: ", Decimal(callout.body.size()), "\r\n\r\n", callout.body);
  const AppCall::Terms terms{
      site.providers.at(&url), site.setup.client_tls, site.config.timeouts, waker, nullptr, false, Time::max()};
  AppCall call;
  const Fault fault = co_await call.start(terms, text);
  const int status = fault == Fault::none ? call.head().status : 0;
  if (fault == Fault::none) call.take_body([](std::string_view /*may repeat the code*/) {});
  call.finish();
  if (status / 100 == 2) co_return Outcome::success;
  static Throttle throttle;
  if (throttle.allows(1s)) {
    log_error(concat("rule '", callout.rule->name, "': ", url.origin(),
                     status != 0 ? concat(" answered ", Decimal(status)) : " gave no answer"));
  }
  co_return status != 0 ? Outcome::failure : call.is_delivered() ? Outcome::unknown : Outcome::undelivered;
}

}  // namespace stile
