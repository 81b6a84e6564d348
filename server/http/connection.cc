#include "server/http/connection.h"

#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace warpkin::server::http {
namespace {

namespace beast = boost::beast::http;

constexpr size_t kMaxHeaderBytes = size_t{16} << 10;
constexpr std::chrono::minutes kIdleTime{2};

// No page of another site may embed a reply, and the server's own load nothing from elsewhere.
constexpr const char* kPolicyHeaders =
    "Content-Security-Policy: default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "Cache-Control: no-store\r\n";

template <class View>
std::string TextOf(const View& view) {
  return {view.data(), view.size()};
}

absl::Status Malformed(const boost::system::error_code& error) {
  return absl::InvalidArgumentError("the request is not valid HTTP/1.1: " + error.message());
}

}  // namespace

class Connection::Parser : public beast::request_parser<beast::buffer_body> {
 public:
  Parser() {
    header_limit(kMaxHeaderBytes);
    body_limit(std::numeric_limits<uint64_t>::max());  // Only its messages are limited.
  }

  // Takes what it can off the front of `input`.
  boost::system::error_code Consume(std::string& input) {
    boost::system::error_code error;
    const size_t used = put(boost::asio::const_buffer(input.data(), input.size()), error);
    input.erase(0, used);
    bytes_ += used;
    return error;
  }

  size_t bytes() const { return bytes_; }
  std::string Header(const char* name) const { return TextOf(get()[name]); }
  bool IsOld() const { return get().version() < 11; }

  Request AsRequest() const {
    const std::string target = TextOf(get().target());
    const std::string type = Header("Content-Type");
    return {.verb = TextOf(get().method_string()),
            .path = target.substr(0, target.find('?')),
            .host = Header("Host"),
            .origin = Header("Origin"),
            .content_type = absl::AsciiStrToLower(type.substr(0, type.find_first_of("; "))),
            .authorization = Header("Authorization"),
            .timeout = Header("Warpkin-Timeout"),
            .body_bytes = content_length().value_or(0)};
  }

 private:
  size_t bytes_ = 0;
};

Connection::Connection(std::unique_ptr<Socket> socket, std::string peer, const Owner& owner)
    : socket_(std::move(socket)), peer_(std::move(peer)), owner_(owner) {}

Connection::~Connection() = default;

Occupant Connection::AsOccupant() const {
  return {.peer = peer_,
          .used = used_,
          .has_calls = receiver_ != nullptr,
          .at_work = receiver_ && receiver_->AtWork(),
          .last_used = since_};
}

// It goes on reading while a call is served, which is how it learns that the caller has left.
void Connection::Advance() {
  while (!closed_ && !input_.empty() &&
         (phase_ == Phase::kHeaders ? ParseHeaders() : ParseBody())) {
  }
  if (phase_ == Phase::kDiscarding) input_.clear();
  if (closed_ || input_ended_ || input_.size() > kMaxHeaderBytes) return;
  if (std::exchange(reading_, true)) return;
  socket_->ReadSome(room_, [self = shared_from_this()](size_t bytes) { self->OnRead(bytes); });
}

void Connection::OnRead(size_t bytes) {
  reading_ = false;
  if (bytes == 0) {
    input_ended_ = true;
    if (!replied_ || writing_.empty()) Close();
    return;
  }
  input_.append(room_.data(), bytes);
  Advance();
}

bool Connection::ParseHeaders() {
  if (!parser_) {
    parser_ = std::make_unique<Parser>();
    since_ = Clock::now();
  }
  const auto error = parser_->Consume(input_);
  const size_t bytes = parser_->bytes() + (error == beast::error::need_more ? input_.size() : 0);
  if (error == beast::error::header_limit || bytes > kMaxHeaderBytes) {
    return Refuse(WithCode(kHeadersTooLarge,
                           absl::ResourceExhaustedError("the headers pass the limit of 16 KiB")));
  }
  if (error == beast::error::need_more) return false;
  if (error) return Refuse(Malformed(error));
  if (parser_->is_header_done()) Begin();
  return true;
}

void Connection::Begin() {
  used_ = true;
  phase_ = parser_->is_done() ? Phase::kWhole : Phase::kBody;
  const bool persistent = keep_alive_ && !parser_->IsOld() && parser_->keep_alive();
  const bool awaits_leave =
      phase_ == Phase::kBody && absl::EqualsIgnoreCase(parser_->Header("Expect"), "100-continue");
  // If such a caller is refused at once, there is no telling whether its body will follow.
  keep_alive_ = persistent && !awaits_leave;
  receiver_ = owner_.route(parser_->AsRequest(), *this);
  if (!receiver_) return;
  keep_alive_ = persistent;
  if (phase_ == Phase::kWhole) receiver_->TakeBody({}, /*last=*/true);
  if (!awaits_leave) return;
  output_ += "HTTP/1.1 100 Continue\r\n\r\n";
  Flush();
}

// After an early reply the body is read and dropped, since many clients send it all before they
// look for one.
bool Connection::ParseBody() {
  const bool wanted = receiver_ && !replied_;
  if (phase_ != Phase::kBody || (wanted && !receiver_->WantsBody())) return false;
  std::array<char, kReadBytes> bytes;
  auto& body = parser_->get().body();
  body.data = bytes.data();
  body.size = bytes.size();
  const auto error = parser_->Consume(input_);
  if (error == beast::error::need_more && input_.size() <= kMaxHeaderBytes) return false;
  if (error && error != beast::error::need_buffer) return Refuse(Malformed(error));
  const bool whole = parser_->is_done();
  if (whole) phase_ = Phase::kWhole;
  if (wanted) receiver_->TakeBody({bytes.data(), bytes.size() - body.size}, whole);
  if (whole && replied_ && writing_.empty()) EndRequest();
  return true;
}

bool Connection::Refuse(const absl::Status& fault) {
  phase_ = Phase::kDiscarding;
  keep_alive_ = false;
  Detach();
  if (replied_) return false;
  if (streaming_) {
    SendLines(ErrorReply(fault).body, /*last=*/true);
  } else {
    Send(ErrorReply(fault));
  }
  return false;
}

void Connection::AddHeaders(const Reply& reply, std::string_view framing) {
  const auto reason = beast::obsolete_reason(beast::int_to_status(reply.code));
  absl::StrAppend(&output_, "HTTP/1.1 ", reply.code, " ", TextOf(reason), "\r\n", kPolicyHeaders,
                  keep_alive_ ? "" : "Connection: close\r\n", "Content-Type: ");
  output_.append(reply.content_type).append("\r\n").append(reply.headers);
  output_.append(framing).append("\r\n");
}

void Connection::Send(const Reply& reply) {
  if (reply.code == kTooSlow || reply.code == kTooLarge) keep_alive_ = false;
  const size_t size = reply.body.size() + reply.fixed_body.size();
  AddHeaders(reply, absl::StrCat("Content-Length: ", size, "\r\n"));
  if (parser_->get().method() != beast::verb::head) {
    output_ += reply.body;
    fixed_body_ = reply.fixed_body;
  }
  replied_ = true;
  Flush();
}

// HTTP/1.0 has no chunks, so there the connection's end is that of the lines.
void Connection::SendLines(std::string_view lines, bool last) {
  const bool chunked = !parser_->IsOld();
  if (!std::exchange(streaming_, true)) {
    AddHeaders({.content_type = kJsonLines, .headers = "X-Accel-Buffering: no\r\n"},
               chunked ? "Transfer-Encoding: chunked\r\n" : "");
  }
  if (chunked && !lines.empty()) {
    absl::StrAppend(&output_, absl::Hex(lines.size()), "\r\n");
    output_.append(lines).append("\r\n");
  } else {
    output_ += lines;
  }
  if (chunked && last) output_ += "0\r\n\r\n";
  replied_ = last;
  Flush();
}

void Connection::Flush() {
  if (!writing_.empty()) return;
  if (output_.empty()) return EndRequest();
  writing_.swap(output_);
  Write(writing_);
}

void Connection::Write(std::string_view bytes) {
  since_ = Clock::now();
  socket_->WriteAll(bytes, [self = shared_from_this()](size_t sent) { self->OnWritten(sent); });
}

void Connection::OnWritten(size_t bytes) {
  if (bytes == 0 || closed_) return Close();
  if (output_.empty() && !fixed_body_.empty()) return Write(std::exchange(fixed_body_, {}));
  std::string().swap(writing_);  // An idle connection keeps no large buffer.
  since_ = Clock::now();
  if (replied_ || !output_.empty()) {
    Flush();
  } else if (streaming_) {
    receiver_->Sent();
  }
  Advance();
}

// Closing with bytes unread would reset the connection, and the caller might lose the reply.
void Connection::EndRequest() {
  Detach();
  since_ = Clock::now();
  if (input_ended_) return Close();
  if (!keep_alive_) {
    phase_ = Phase::kDiscarding;
    return socket_->EndWriting();
  }
  if (phase_ != Phase::kWhole) return;
  parser_.reset();
  phase_ = Phase::kHeaders;
  streaming_ = false;
  replied_ = false;
}

void Connection::Detach() {
  if (const std::shared_ptr<Receiver> receiver = std::exchange(receiver_, nullptr)) {
    receiver->Detach();
  }
}

void Connection::CheckTime(Clock::time_point now) {
  if (receiver_ && !replied_) return;
  const bool idle = !parser_ || !writing_.empty();
  if (now - since_ < (idle ? kIdleTime : kTimeToArrive)) return;
  if (idle || replied_) return Close();
  Refuse(WithCode(kTooSlow, absl::DeadlineExceededError("the headers took more than 5 s")));
}

void Connection::Retire() {
  keep_alive_ = false;
  if (!receiver_) Close();
}

void Connection::Close() {
  if (std::exchange(closed_, true)) return;
  const std::shared_ptr<Connection> alive = shared_from_this();
  socket_->Close();
  Detach();
  owner_.closed(*this);
}

}  // namespace warpkin::server::http
