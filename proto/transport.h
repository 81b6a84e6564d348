#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

// What the server and the C++ client agree on besides the messages.
namespace warpkin::transport {

inline constexpr size_t kMaxRequestBytes = size_t{16} << 20;
inline constexpr size_t kMaxReplyBytes = size_t{4} << 20;  // What stock gRPC clients accept.
inline constexpr size_t kChunkBytes = size_t{1} << 20;     // Where streams start a new message.

inline constexpr const char* kKeyHeader = "authorization";
inline constexpr std::string_view kKeyPrefix = "Bearer ";

struct Address {
  std::string host;  // An IPv6 address keeps its brackets.
  int port = 0;

  // Reads HOST:PORT. Anything else is INVALID_ARGUMENT.
  static absl::StatusOr<Address> Parse(const std::string& text);

  // Whether the host is this machine by its spelling alone: no name is looked up.
  bool IsLoopback() const;
};

// INVALID_ARGUMENT unless `key` can travel in a header. The message never holds the key.
absl::Status ValidateKey(std::string_view key);

// The whole of a small file, such as a key or a certificate.
absl::StatusOr<std::string> ReadFile(const std::string& path);

// The key in `file`, or else in the environment's `variable`, or else "".
absl::StatusOr<std::string> ReadKey(const std::string& file, const char* variable);

// Debian builds Abseil with a deadlock detector that slows every lock inside gRPC.
void TurnOffDeadlockDetection();

}  // namespace warpkin::transport
