#pragma once

#include "gateway/http/client.hpp"
#include "gateway/http/fault.hpp"
#include "gateway/http/splice.hpp"
#include "gateway/http/spool.hpp"

namespace stile {

/// The client's side of one request: its head, its body and the way back. Keeps its memory between requests.
class Incoming {
 public:
  /// Takes the head that `client.await_head` found. Refuses one that is malformed or unclear.
  std::optional<Refusal> start(Client& client, HeadFinder::Result found, Duration silence);

  [[nodiscard]] Client& client() const { return *client_; }
  [[nodiscard]] const Head& head() const { return reader_.head(); }

  [[nodiscard]] bool wants_tunnel() const {
    return head().upgrades_to_websocket && request.method == "GET" && !request.has_body;
  }

  /// Reads the whole body into `spool`. One that is too large for that can still be forwarded.
  Task<Fault> read_body(std::size_t limit);
  /// Whether what `read_body` read may take long to parse.
  [[nodiscard]] bool has_heavy_body() const { return has_heavy_body_; }

  /// Appends the header that frames the body as `feed` will give it.
  void begin_feeding(std::string& lines, bool keeps_trailers);
  /// Appends as much of the body as can be had without waiting.
  Fault feed(Buffer& out);
  /// How much of the body is still in the socket, if no other bytes come before it and it needs no framing.
  [[nodiscard]] std::uint64_t bare_rest_of_body() const {
    return spool.is_read() && !awaits_invitation_ ? reader_.remaining() : 0;
  }
  Io feed(Splice& splice);
  [[nodiscard]] bool is_fed() const { return is_fed_; }
  /// Drops what arrives of the body, so that a client that sends all before it reads gets to its reply.
  void discard_body();

  /// `lines` are whole header lines. Without a length, the body is chunked, or ends with the connection.
  void begin_reply(int code, std::string_view reason, std::string_view lines, std::optional<std::uint64_t> length);
  void add_to_reply(std::string_view piece);
  void end_reply(std::string_view trailers = {});
  /// Sends what there is of the reply, and calls `meanwhile` whenever it has to wait. False if the client has gone.
  Task<bool> flush(FunctionRef<void()> meanwhile);
  Task<bool> flush();
  /// In place of the last `flush`, if the reply is small and the connection stays. `Client::await_head` sees to the
  /// rest.
  bool leave_reply_to_turn();
  /// A whole reply of the gateway's own.
  Task<> send(const Reply& reply);
  void add_interim_reply(int code, std::string_view reason, std::string_view lines);
  /// Ends the connection so that the client can tell that the reply is not whole.
  void cut_off();

  /// Leaves the connection ready for the next request, or closes it and gives false.
  Task<bool> finish();

  Request request;
  std::string_view target;  ///< In origin form.
  Spool spool;
  bool keeps_alive = false;
  int status = 0;  ///< Of the reply, once it has begun.

 private:
  std::optional<Refusal> read_target();
  void invite_body();
  /// Reads on. `is_blocked` tells whether it ended for want of bytes.
  Fault take_body(FunctionRef<void(std::string_view)> take, bool& is_blocked);
  [[nodiscard]] bool can_skip_body() const;

  MessageReader reader_{MessageReader::Of::requests};
  Client* client_ = nullptr;
  std::string scratch_;
  std::string own_lines_;
  std::string completed_target_;
  Duration silence_{};
  Framing reply_framing_ = Framing::none;
  bool is_sound_ = false;
  bool awaits_invitation_ = false;
  bool feeds_chunks_ = false;
  bool keeps_trailers_ = false;
  bool is_fed_ = false;
  bool has_heavy_body_ = false;
};

}  // namespace stile
