#pragma once

#include <algorithm>
#include <cstddef>
#include <string>

#include "absl/status/status.h"
#include "common/printable.h"
#include "proto/transport.h"

// What all transports do alike.
namespace warpkin::server {

// The most bytes that may have arrived at a listener without a call having taken them.
inline size_t MostBacklogBytes(size_t memory_budget) {
  return std::max(memory_budget / 8, 4 * transport::kMaxRequestBytes);
}

inline absl::Status TooMuchArriving() {
  return absl::ResourceExhaustedError(
      "too many large messages are arriving at once for the server's memory; call again, or send "
      "smaller messages");
}

inline absl::Status PastDeadline() {
  return absl::DeadlineExceededError("the deadline passed before the work was done");
}

// The message as a caller gets it. It may travel in metadata, which clients limit, and many of them
// print it as it is.
inline std::string TextForCaller(const absl::Status& status) {
  constexpr size_t kMaxMessageBytes = 1'024;
  std::string message = Printable(std::string(status.message()), kLayoutCharacters);
  if (message.size() > kMaxMessageBytes) {
    size_t size = kMaxMessageBytes;
    while (size > 0 && (message[size] & 0xC0) == 0x80) --size;  // Keeps UTF-8 whole.
    message.replace(size, std::string::npos, "...");
  }
  return message;
}

}  // namespace warpkin::server
