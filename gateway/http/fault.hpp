#pragma once

#include "rules/plan.hpp"

namespace stile {

/// What can go wrong while a request's bytes move, and whose doing it is.
enum class Fault {
  none,
  client_left,
  client_silent,
  bad_body,
  body_too_large,
  no_room_for_body,
  app_unreachable,
  app_broke,
  app_silent,
};

inline Refusal refusal_for(Fault fault, const Config& config) {
  switch (fault) {
    case Fault::client_silent: return {408, "The request took too long to arrive."};
    case Fault::client_left: return {400, "The request ended before its body did."};
    case Fault::bad_body: return {400, "The body's chunks are malformed."};
    case Fault::body_too_large: return too_large_refusal();
    case Fault::no_room_for_body: return {503, "There is no room for the body right now.", {}, 5s};
    case Fault::app_unreachable: return {502, "The app cannot be reached.", {}, {}, if_set(config.app_down)};
    case Fault::app_silent: return {504, "The app did not answer in time.", {}, {}, if_set(config.app_down)};
    default: return {502, "The app gave no valid answer.", {}, {}, if_set(config.app_down)};
  }
}

}  // namespace stile
