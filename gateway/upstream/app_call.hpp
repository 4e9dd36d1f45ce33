#pragma once

#include "gateway/http/incoming.hpp"
#include "gateway/upstream/pool.hpp"

namespace stile {

/// The app's side of one request. The upload goes on whenever it waits, so an app may answer before it has read all.
/// Keeps its memory between requests.
class AppCall {
 public:
  struct Terms {
    Pool& pool;
    const TlsContext& tls;
    const Timeouts& timeouts;
    Waker& waker;
    Incoming* upload;  ///< Null if the text that is sent is the whole request.
    bool may_be_resent;
    Time not_after;
  };

  /// Sends the request and reads the head of its final reply. The text must outlast the call.
  Task<Fault> start(Terms terms, std::string_view text);
  [[nodiscard]] const Head& head() const { return reader_.head(); }
  /// Whether a byte of the request was written.
  [[nodiscard]] bool is_delivered() const {
    return was_delivered_ || (link_ && link_->stream.bytes_sent() > sent_before_);
  }

  /// Takes what has arrived of the reply's body. False if that is malformed.
  bool take_body(FunctionRef<void(std::string_view)> take);
  Task<Fault> await_more();
  [[nodiscard]] bool is_done() const { return reader_.is_done(); }
  [[nodiscard]] const std::string& trailers() const { return reader_.trailers(); }

  /// Whether the rest of the body is long, and can go to the client without being looked at.
  [[nodiscard]] bool can_splice_to(const Stream& client) const;
  Task<Fault> splice_to(Stream& client);

  void go_on_uploading();
  /// An app may accept an upload first and read it afterwards.
  [[nodiscard]] bool wants_rest_of_upload() const;
  Task<> finish_upload();
  /// Gives the connection back to its pool if it can serve again, or closes it.
  void finish();
  /// For a tunnel.
  std::unique_ptr<AppLink> take_link() { return std::move(link_); }

 private:
  Task<Fault> read_head();
  Fault upload();
  /// False if the body has to be copied.
  bool splice_upload(Incoming& source);
  [[nodiscard]] bool is_uploaded() const;
  Task<Fault> await_bytes(Time not_after);

  MessageReader reader_{MessageReader::Of::replies};
  std::optional<Terms> terms_;
  std::unique_ptr<AppLink> link_;
  std::optional<Splice> splice_;  ///< While the app has yet to take what is in it.
  Fault upload_fault_ = Fault::none;
  bool is_head_request_ = false;
  std::uint64_t sent_before_ = 0;
  bool was_delivered_ = false;
  bool has_answered_ = false;
  bool has_final_head_ = false;
  bool stopped_reading_ = false;
};

}  // namespace stile
