#pragma once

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

  // The caller's address, for the log.
  virtual std::string Peer() const = 0;

  // OK until the deadline has passed or the caller has left. Any thread may call it, and often.
  virtual absl::Status CheckInterruption() = 0;

  // Waits for the next request, calls `reserve`, and only then parses it into `request`. False at
  // the end of the stream. A malformed request is INVALID_ARGUMENT.
  virtual absl::StatusOr<bool> Read(google::protobuf::Message& request, Reserve reserve) = 0;

  // Sends a reply. `last` says that none will follow. CANCELLED if the caller has left.
  virtual absl::Status Write(const google::protobuf::Message& response, bool last) = 0;
};

}  // namespace warpkin::server
