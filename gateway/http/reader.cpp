#include "gateway/http/reader.hpp"

#include <limits>
#include <utility>

#include <boost/beast/http/basic_parser.hpp>

namespace stile {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;

// Beast sets no limit to a chunk's size line or to the trailers.
constexpr std::size_t kLongestChunkLines = 16 << 10;

std::string_view from_beast(beast::string_view text) { return {text.data(), text.size()}; }

}  // namespace

HeadFinder::Result HeadFinder::find(Buffer& in, std::size_t limit) {
  while (searched_ == 0 && in.view().starts_with("\r\n")) in.consume(2);
  const std::string_view text = in.view();
  if (text.empty() || text == "\r") return Result::incomplete;
  if (!kTokenBytes.has(text[0])) return Result::malformed;
  for (std::size_t end = text.find('\n', searched_); end < limit; end = text.find('\n', end + 1)) {
    if (text[end - 1] != '\r') return Result::malformed;
    // A folded line is obsolete, and Beast would give its value from a buffer of its own.
    if (text[line_] == ' ' || text[line_] == '\t') return Result::malformed;
    if (std::exchange(line_, end + 1) + 1 < end) continue;
    size_ = end + 1;
    searched_ = line_ = 0;
    return Result::found;
  }
  searched_ = text.size();
  return text.size() >= limit ? Result::too_large : Result::incomplete;
}

template <bool kIsRequest>
class MessageReader::Parser : public http::basic_parser<kIsRequest> {
 public:
  explicit Parser(MessageReader& reader) : reader_(reader), head_(reader.head_) {
    this->header_limit(kLargestReplyHead + 1);
    this->body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  std::string_view read_head(bool answers_head_request) {
    this->skip(answers_head_request);
    beast::error_code error;
    this->put(boost::asio::const_buffer(reader_.text_.data(), reader_.text_.size()), error);
    if (error == http::error::bad_content_length || error == http::error::bad_transfer_encoding) return kUnclearLength;
    if (error || !this->is_header_done()) return "The request line or a header is malformed.";
    if (codings_ > 1 || (codings_ == 1 && (!is_chunked_ || head_.is_http10 || has_length_))) return kUnclearLength;

    if (const auto length = this->content_length()) head_.length = *length;
    head_.framing = this->is_done() ? Framing::none
                    : is_chunked_   ? Framing::chunked
                    : head_.length  ? Framing::length
                                    : Framing::until_close;
    head_.keeps_alive = this->keep_alive();
    head_.upgrades_to_websocket = this->upgrade() && offers_websocket_;
    if (!named_by_connection_.empty()) {
      std::erase_if(head_.headers, [&](const Header& header) { return lists(named_by_connection_, header.name); });
    }
    return {};
  }

  bool read_chunks(Buffer& in, FunctionRef<void(std::string_view)> take) {
    take_ = &take;
    beast::error_code error;
    while (!in.empty() && !error && !this->is_done()) {
      const std::size_t offered = in_chunk_ ? in.size() : std::min(in.size(), kLongestChunkLines);
      in.consume(this->put(boost::asio::const_buffer(in.view().data(), offered), error));
    }
    take_ = nullptr;
    return !error || (error == http::error::need_more && in.size() < kLongestChunkLines);
  }

 private:
  static constexpr std::string_view kUnclearLength =
      "Content-Length and Transfer-Encoding leave the body's length unclear.";
  // Each name is compared with each header.
  static constexpr std::size_t kLongestConnectionList = 512;

  void on_request_impl(http::verb /*verb*/, beast::string_view method, beast::string_view target, int version,
                       beast::error_code& /*error*/) override {
    head_.method = from_beast(method);
    head_.target = from_beast(target);
    head_.is_http10 = version == 10;
  }

  void on_response_impl(int status, beast::string_view reason, int version, beast::error_code& /*error*/) override {
    head_.status = status;
    head_.reason = from_beast(reason);
    head_.is_http10 = version == 10;
  }

  void on_field_impl(http::field field, beast::string_view name, beast::string_view text,
                     beast::error_code& error) override {
    if (this->is_header_done()) return on_trailer(field, from_beast(name), from_beast(text));
    const std::string_view value = from_beast(text);
    switch (field) {
      case http::field::content_length: has_length_ = true; return;
      case http::field::transfer_encoding:
        ++codings_;
        is_chunked_ = iequals(value, "chunked");
        return;
      case http::field::connection:
        if (!iequals(value, "keep-alive") && !iequals(value, "close")) append(named_by_connection_, value, ",");
        if (named_by_connection_.size() > kLongestConnectionList) error = http::error::bad_value;
        return;
      case http::field::upgrade: offers_websocket_ |= lists(value, "websocket"); return;
      case http::field::keep_alive:
      case http::field::proxy_connection:
      case http::field::te: return;
      default: break;
    }
    if (kIsRequest && field == http::field::host) {
      head_.host = value;
      ++head_.host_count;
    } else if (kIsRequest && field == http::field::expect && iequals(value, "100-continue")) {
      head_.expects_continue = !head_.is_http10;
    } else {
      head_.headers.emplace_back() = {from_beast(name), value};
    }
  }

  // Newer Beast calls this in place of on_field_impl, so it overrides there only.
  // NOLINTNEXTLINE(modernize-use-override)
  virtual void on_trailer_field_impl(http::field field, beast::string_view name, beast::string_view value,
                                     beast::error_code& /*error*/) {
    on_trailer(field, from_beast(name), from_beast(value));
  }

  void on_trailer(http::field field, std::string_view name, std::string_view value) {
    const bool is_framing = field == http::field::content_length || field == http::field::transfer_encoding ||
                            field == http::field::connection || field == http::field::host;
    if (!is_framing) append_header(reader_.trailers_, name, value);
  }

  void on_chunk_header_impl(std::uint64_t size, beast::string_view /*extensions*/,
                            beast::error_code& /*error*/) override {
    in_chunk_ = size > 0;
  }

  std::size_t on_chunk_body_impl(std::uint64_t remaining, beast::string_view piece,
                                 beast::error_code& /*error*/) override {
    in_chunk_ = remaining > piece.size();
    (*take_)(from_beast(piece));
    return piece.size();
  }

  std::size_t on_body_impl(beast::string_view piece, beast::error_code& /*error*/) override { return piece.size(); }
  void on_header_impl(beast::error_code& /*error*/) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, beast::error_code& /*error*/) override {}
  void on_finish_impl(beast::error_code& /*error*/) override {}

  MessageReader& reader_;
  Head& head_;
  const FunctionRef<void(std::string_view)>* take_ = nullptr;
  std::string named_by_connection_;
  int codings_ = 0;
  bool is_chunked_ = false;
  bool has_length_ = false;
  bool offers_websocket_ = false;
  bool in_chunk_ = false;
};

struct MessageReader::Parsers {
  std::optional<Parser<true>> request;
  std::optional<Parser<false>> reply;
};

MessageReader::MessageReader(Of side) : side_(side), parsers_(std::make_unique<Parsers>()) {}

MessageReader::~MessageReader() = default;

std::string_view MessageReader::read_head(Buffer& in, std::size_t size, bool answers_head_request) {
  text_ = in.view().substr(0, size);
  in.consume(size);
  trailers_.clear();
  std::vector<Header> headers = std::move(head_.headers);
  headers.clear();
  head_ = {};
  head_.headers = std::move(headers);

  constexpr std::size_t kAfterStatus = 12;  // Beast wants a space here even if no reason follows.
  if (side_ == Of::replies && size > kAfterStatus && text_[kAfterStatus] == '\r') text_.insert(kAfterStatus, " ");
  const std::string_view problem = side_ == Of::requests
                                       ? parsers_->request.emplace(*this).read_head(false)
                                       : parsers_->reply.emplace(*this).read_head(answers_head_request);
  if (!problem.empty()) head_.headers.clear();
  remaining_ = head_.framing == Framing::length ? *head_.length : 0;
  is_done_ = head_.framing == Framing::none;
  return problem;
}

bool MessageReader::read_body(Buffer& in, FunctionRef<void(std::string_view)> take) {
  if (is_done_ || in.empty()) return true;
  if (head_.framing == Framing::chunked) {
    const auto read = [&](auto& parser) {
      const bool is_valid = parser.read_chunks(in, take);
      is_done_ = is_valid && parser.is_done();
      return is_valid;
    };
    return side_ == Of::requests ? read(*parsers_->request) : read(*parsers_->reply);
  }
  const std::string_view piece = head_.framing == Framing::length ? in.view().substr(0, remaining_) : in.view();
  take(piece);
  in.consume(piece.size());
  if (head_.framing == Framing::length) skip(piece.size());
  return true;
}

void MessageReader::skip(std::uint64_t count) {
  remaining_ -= count;
  is_done_ = remaining_ == 0;
}

}  // namespace stile
