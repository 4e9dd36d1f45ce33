#pragma once

#include "gateway/admin/host.hpp"
#include "gateway/http/incoming.hpp"

namespace stile {

/// Answers a request to /api/ that has shown the token.
Task<> answer_api(Incoming& incoming, AdminHost& host, StoreClient& store);

Reply admin_reply(std::string_view type, std::string body);
Task<> send_problem(Incoming& incoming, Refusal refusal);

}  // namespace stile
