#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace google::protobuf {
class Message;
}

namespace warpkin::server {

// All that a transport supplies for one call.
class Transport {
 public:
  // Counts the memory that a request is about to take, or refuses it.
  using Reserve = absl::FunctionRef<absl::Status(size_t bytes)>;

  virtual ~Transport() = default;

  // The value of the authorization header, or empty.
  virtual std::string_view Authorization() const = 0;

  // The caller's address, which ends in ":PORT". The calls of one connection have the same.
  virtual std::string Peer() const = 0;

  virtual std::chrono::system_clock::time_point Deadline() const {
    return std::chrono::system_clock::time_point::max();
  }

  // OK until the deadline has passed or the caller has left. Any thread may call it, and often.
  virtual absl::Status CheckInterruption() = 0;

  // Waits for the next request, calls `reserve`, and only then parses it into `request`. False at
  // the end of the stream. A malformed request is INVALID_ARGUMENT.
  virtual absl::StatusOr<bool> Read(google::protobuf::Message& request, Reserve reserve) = 0;

  // Sends a reply. `last` says that none will follow. CANCELLED if the caller has left.
  virtual absl::Status Write(const google::protobuf::Message& response, bool last) = 0;

  // Ends the call with `status`, and with it any Read or Write under way. Any thread may call it.
  virtual void Abort(const absl::Status& status) = 0;

  // Closes the call's connection. That frees a Write that even Abort cannot, because the caller has
  // stopped reading from the network. Any thread may call it.
  virtual void Disconnect() = 0;
};

// What a transport supplies for a subscription. Its Read and Write never wait: it calls the feed's
// Resume when the request has arrived, and whenever a reply has been sent, or either has failed.
// It calls the feed's Wake once CheckInterruption has an error.
class FeedTransport : public Transport {
 public:
  // Ends the stream. It comes once, with nothing under way, and is the feed's last use of this.
  virtual void Finish(const absl::Status& status) = 0;
};

}  // namespace warpkin::server
