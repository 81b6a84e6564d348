#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/base/thread_annotations.h"
#include "core/base/mutex.h"
#include "server/api/guard.h"
#include "server/http/connection.h"

namespace warpkin::server::http {

absl::Status MessageTooLarge();

// The transport of one call or subscription. It stands between the loop's thread, which has the
// connection, and the thread of the handler.
class ApiCall final : public FeedTransport,
                      public Receiver,
                      public std::enable_shared_from_this<ApiCall> {
 public:
  struct Terms {
    const Method& method;
    std::string authorization;
    std::chrono::system_clock::time_point deadline;
    bool lines;  // Whether each line of the body is a message. Otherwise the whole is one.
  };

  // `arrived` is told the number of bytes whenever some have.
  ApiCall(Terms terms, Connection& connection, EventLoop& loop,
          std::function<void(size_t)> arrived);

  // Serves the call on this thread, which is not the loop's, until its reply has been sent.
  void Serve(Guard& guard);

  // The next three are for the loop's thread.

  absl::Status Subscribe(Guard& guard);

  // Ends the call if its deadline has passed, or if its first message is late.
  void CheckTime(Clock::time_point now);

  // The bytes that have arrived and not been parsed.
  size_t Backlog();

  std::string_view Authorization() const override { return terms_.authorization; }
  std::string Peer() const override { return peer_; }
  std::chrono::system_clock::time_point Deadline() const override { return terms_.deadline; }
  absl::Status CheckInterruption() override;
  absl::StatusOr<bool> Read(google::protobuf::Message& request, Reserve reserve) override;
  absl::Status Write(const google::protobuf::Message& response, bool last) override;
  void Abort(const absl::Status& status) override;
  void Disconnect() override;
  void Finish(const absl::Status& status) override;

  bool WantsBody() override;
  void TakeBody(std::string_view bytes, bool last) override;
  void Sent() override;
  void Detach() override;
  bool AtWork() override;

 private:
  // Runs `task` on the loop's thread, unless the call has lost its connection by then.
  void Post(std::function<void(Connection&)> task);

  // False if a message is too large.
  bool Store(std::string_view bytes, bool last) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void EndMessage() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void TellFeed();

  const Terms terms_;
  const std::string peer_;
  const Clock::time_point begun_ = Clock::now();
  EventLoop& loop_;
  const std::function<void(size_t)> arrived_;

  // The loop's thread has these.
  Connection* connection_;  // Null once it is detached.
  std::shared_ptr<Feed> feed_;
  bool feed_begun_ = false;
  Clock::time_point last_arrival_ = begun_;

  // The handler's thread has these.
  std::shared_ptr<ApiCall> self_;  // It keeps a subscription until its Finish.
  std::string sole_reply_;
  bool streamed_ = false;

  std::atomic<bool> aborted_ = false;
  core::Mutex mutex_;
  core::CondVar changed_;
  absl::Status fault_ ABSL_GUARDED_BY(mutex_);
  std::deque<std::string> messages_ ABSL_GUARDED_BY(mutex_);
  size_t message_bytes_ ABSL_GUARDED_BY(mutex_) = 0;  // With the one that is being parsed.
  std::string partial_ ABSL_GUARDED_BY(mutex_);
  bool admitted_ ABSL_GUARDED_BY(mutex_) = false;
  bool awaits_first_ ABSL_GUARDED_BY(mutex_) = true;
  bool body_ended_ ABSL_GUARDED_BY(mutex_) = false;
  bool paused_ ABSL_GUARDED_BY(mutex_) = false;  // Whether the connection waits for Advance.
  bool reading_ ABSL_GUARDED_BY(mutex_) = false;
  bool sending_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace warpkin::server::http
