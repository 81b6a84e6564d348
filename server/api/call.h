#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/db/context.h"

namespace warpkin::server {

// Where a stream of replies starts a new message. Each call at work builds one before it is
// counted, and each stalled reader keeps one, so this is far below what a message may hold.
inline constexpr size_t kReplyChunkBytes = size_t{128} << 10;

// Reads a call's next request. False at the end of the stream.
template <class Request>
using Reader = absl::FunctionRef<absl::StatusOr<bool>(Request&)>;

// Sends a reply. Both may wait for the network, so call them outside a compute slot.
template <class Response>
using Writer = absl::FunctionRef<absl::Status(const Response&)>;

// One admitted call. A handler passes it to the database as its context.
class Call : public db::Context {
 public:
  Call(db::Catalog& catalog, core::Interruption interruption, bool read_only)
      : Context(catalog, std::move(interruption)), read_only_(read_only) {}

  // Whether the caller's key allows reading only.
  bool read_only() const { return read_only_; }

  std::string collection;  // The one that its first request names, for the slow-call log.

 private:
  const bool read_only_;
};

inline absl::Status NeedsFullKey() {
  return absl::PermissionDeniedError("this call needs the full key, not the read-only key");
}

inline absl::Status ReplyTooLarge() {
  return absl::OutOfRangeError(
      "the reply would pass 4 MiB; ask for less, or use SearchBatch for a large search");
}

}  // namespace warpkin::server
