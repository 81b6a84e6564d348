#include "server/http/api_call.h"

#include <algorithm>
#include <utility>

#include "common/status_macros.h"
#include "proto/transport.h"
#include "server/api/transport_rules.h"
#include "server/http/json.h"

namespace warpkin::server::http {
namespace {

using google::protobuf::Message;

// What may arrive before the key is checked, and ahead of a handler that is at work.
constexpr size_t kWindowBytes = size_t{64} << 10;
constexpr size_t kLeastBytesPerSecond = size_t{16} << 10;

size_t MemoryOf(const std::string& message) { return sizeof(std::string) + message.size(); }

}  // namespace

absl::Status MessageTooLarge() {
  return WithCode(kTooLarge, absl::ResourceExhaustedError(
                                 "a message passes the limit of 16 MiB; send a stream of lines"));
}

ApiCall::ApiCall(Terms terms, Connection& connection, EventLoop& loop,
                 std::function<void(size_t)> arrived)
    : terms_(std::move(terms)),
      peer_(connection.peer()),
      loop_(loop),
      arrived_(std::move(arrived)),
      connection_(&connection) {}

void ApiCall::Serve(Guard& guard) {
  OpenCall open(guard.open_calls(), *this);
  const absl::Status status = guard.Serve(terms_.method, open);
  const bool may_stall = sole_reply_.size() > kWindowBytes;
  {
    const core::MutexLock lock(mutex_);
    sending_ = may_stall && fault_.ok();
  }
  Finish(status);
  const core::MutexLock lock(mutex_);
  while (sending_) changed_.Wait(mutex_);
}

absl::Status ApiCall::Subscribe(Guard& guard) {
  WK_ASSIGN_OR_RETURN(feed_, guard.Subscribe(terms_.method, *this));
  self_ = shared_from_this();
  const core::MutexLock lock(mutex_);
  admitted_ = true;
  return absl::OkStatus();
}

void ApiCall::CheckTime(Clock::time_point now) {
  if (connection_ == nullptr) return;
  const auto overdue = std::chrono::system_clock::now() - terms_.deadline;
  if (overdue > std::chrono::seconds(0)) Abort(PastDeadline());
  bool stalled = false;
  bool late = false;
  {
    const core::MutexLock lock(mutex_);
    const std::chrono::seconds earned(partial_.size() / kLeastBytesPerSecond);
    late = awaits_first_ &&
           now > std::min<Clock::time_point>(begun_ + earned, last_arrival_) + kTimeToArrive;
    stalled = sending_;
  }
  if (stalled && overdue > std::chrono::seconds(1)) return connection_->Close();
  if (late) {
    Abort(WithCode(kTooSlow, absl::DeadlineExceededError("the request is arriving too slowly")));
  }
}

size_t ApiCall::Backlog() {
  const core::MutexLock lock(mutex_);
  return fault_.ok() ? message_bytes_ + partial_.size() : 0;
}

absl::Status ApiCall::CheckInterruption() {
  if (aborted_) {
    const core::MutexLock lock(mutex_);
    return fault_;
  }
  return std::chrono::system_clock::now() >= terms_.deadline ? PastDeadline() : absl::OkStatus();
}

absl::StatusOr<bool> ApiCall::Read(Message& request, Reserve reserve) {
  std::string text;
  {
    const core::MutexLock lock(mutex_);
    admitted_ = true;
    reading_ = true;
    while (messages_.empty() && !body_ended_ && fault_.ok()) {
      if (std::exchange(paused_, false)) Post(&Connection::Advance);
      changed_.Wait(mutex_);
    }
    reading_ = false;
    WK_RETURN_IF_ERROR(fault_);
    if (messages_.empty()) return false;
    text = std::move(messages_.front());
    messages_.pop_front();
  }
  WK_RETURN_IF_ERROR(reserve(MemoryToParse(text)));
  {
    const core::MutexLock lock(mutex_);
    message_bytes_ -= MemoryOf(text);
  }
  WK_RETURN_IF_ERROR(ParseJson(text, request));
  return true;
}

// A write that has stalled outlasts Abort. The table of open calls then disconnects it.
absl::Status ApiCall::Write(const Message& response, bool last) {
  std::string line = ToJson(response) + '\n';
  if (last) {
    sole_reply_ = std::move(line);
    return absl::OkStatus();
  }
  const core::MutexLock lock(mutex_);
  WK_RETURN_IF_ERROR(fault_);
  streamed_ = true;
  sending_ = true;
  Post([line = std::move(line)](Connection& connection) {
    connection.SendLines(line, /*last=*/false);
    connection.Advance();
  });
  if (terms_.method.subscribe) return absl::OkStatus();
  while (sending_) changed_.Wait(mutex_);
  return fault_;
}

void ApiCall::Abort(const absl::Status& status) {
  const core::MutexLock lock(mutex_);
  if (!fault_.ok()) return;
  fault_ = status;
  aborted_ = true;
  messages_.clear();
  std::string().swap(partial_);
  changed_.SignalAll();
  if (terms_.method.subscribe) Post([this](Connection& /*connection*/) { TellFeed(); });
}

void ApiCall::Disconnect() { Post(&Connection::Close); }

void ApiCall::Finish(const absl::Status& status) {
  const std::shared_ptr<ApiCall> alive = std::exchange(self_, nullptr);
  const bool as_lines = streamed_ || (status.ok() && terms_.method.streams_responses);
  Reply reply = status.ok() ? Reply{.body = std::move(sole_reply_)} : ErrorReply(status);
  Post([as_lines, reply = std::move(reply)](Connection& connection) {
    if (as_lines) {
      connection.SendLines(reply.body, /*last=*/true);
    } else {
      connection.Send(reply);
    }
    connection.Advance();
  });
}

// While a reply waits it reads far ahead, since most HTTP clients read none until they have sent
// all their requests.
bool ApiCall::WantsBody() {
  const core::MutexLock lock(mutex_);
  const size_t room = sending_ ? transport::kMaxRequestBytes : kWindowBytes;
  const bool needed = admitted_ && messages_.empty();
  paused_ = fault_.ok() && !needed && message_bytes_ + partial_.size() >= room;
  return !paused_;
}

void ApiCall::TakeBody(std::string_view bytes, bool last) {
  last_arrival_ = Clock::now();
  bool fits = true;
  {
    const core::MutexLock lock(mutex_);
    if (fault_.ok()) fits = Store(bytes, last);
  }
  if (!fits) Abort(MessageTooLarge());
  if (last) TellFeed();
  arrived_(bytes.size());
}

bool ApiCall::Store(std::string_view bytes, bool last) {
  while (!bytes.empty()) {
    const size_t end = terms_.lines ? bytes.find('\n') : std::string_view::npos;
    partial_ += bytes.substr(0, end);
    if (partial_.size() > transport::kMaxRequestBytes) return false;
    if (end == std::string_view::npos) break;
    EndMessage();
    bytes.remove_prefix(end + 1);
  }
  if (!last) return true;
  EndMessage();
  if (awaits_first_ && !terms_.lines) {
    partial_ = "{}";
    EndMessage();
  }
  awaits_first_ = false;
  body_ended_ = true;
  changed_.SignalAll();
  return true;
}

void ApiCall::EndMessage() {
  std::string text = std::exchange(partial_, {});
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) return;
  awaits_first_ = false;
  message_bytes_ += MemoryOf(text);
  messages_.push_back(std::move(text));
  changed_.SignalAll();
}

void ApiCall::Sent() {
  {
    const core::MutexLock lock(mutex_);
    if (!std::exchange(sending_, false)) return;
    changed_.SignalAll();
  }
  if (feed_) feed_->Resume();
}

void ApiCall::Detach() {
  connection_ = nullptr;
  Abort(absl::CancelledError("the caller has left"));
  Sent();
  TellFeed();
}

bool ApiCall::AtWork() {
  const core::MutexLock lock(mutex_);
  return !feed_ && !reading_ && !sending_;
}

// The request has arrived, or the call has been aborted.
void ApiCall::TellFeed() {
  if (!feed_) return;
  if (!std::exchange(feed_begun_, true)) feed_->Resume();
  feed_->Wake();
}

void ApiCall::Post(std::function<void(Connection&)> task) {
  loop_.Post([self = shared_from_this(), task = std::move(task)] {
    if (self->connection_ != nullptr) task(*self->connection_->shared_from_this());
  });
}

}  // namespace warpkin::server::http
