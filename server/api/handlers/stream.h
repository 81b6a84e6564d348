#pragma once

#include <cstddef>

#include "common/status_macros.h"
#include "proto/transport.h"
#include "server/api/call.h"
#include "server/db/types.h"

// What the handlers of streams share.
namespace warpkin::server::handlers {

// More than the tags, lengths and numbers that go with one item of a message.
inline constexpr size_t kItemBytes = 96;

inline size_t EncodedBytes(const core::Metadata& metadata) {
  constexpr size_t kBytesPerTag = 24;
  return db::TextBytes(metadata) + metadata.tags.size() * kBytesPerTag;
}

// Gathers items into messages of about kReplyChunkBytes.
template <class Response>
class ChunkedWriter {
 public:
  explicit ChunkedWriter(Writer<Response> write) : write_(write) {}

  // Every later message starts as a copy of the present one.
  void KeepAsTemplate() { template_ = message_; }

  Response& message() { return message_; }

  // Makes room for an item with `bytes` of text and values, which the caller then adds.
  absl::Status MakeRoom(size_t bytes) {
    bytes += kItemBytes;
    if (bytes_ > 0 && bytes_ + bytes > kReplyChunkBytes) WK_RETURN_IF_ERROR(Send());
    bytes_ += bytes;
    return absl::OkStatus();
  }

  absl::Status Send() {
    WK_RETURN_IF_ERROR(write_(message_));
    message_ = template_;
    bytes_ = 0;
    return absl::OkStatus();
  }

 private:
  Writer<Response> write_;
  Response template_;
  Response message_;
  size_t bytes_ = 0;
};

// Calls take() while `request` holds the stream's first message, and again for each later one.
template <class Request, class Take>
absl::Status ForEachRequest(Reader<Request> read, Request& request, const Take& take) {
  bool open = true;
  while (open) {
    WK_RETURN_IF_ERROR(take());
    WK_ASSIGN_OR_RETURN(open, read(request));
  }
  return absl::OkStatus();
}

}  // namespace warpkin::server::handlers
