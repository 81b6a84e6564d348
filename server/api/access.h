#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace warpkin::server {

enum class Access : uint8_t { kRead, kFull };

struct AccessConfig {
  std::string listen = "127.0.0.1:0";  // Where callers reach the server.
  std::string api_key;
  std::string read_key;
  bool allow_no_key = false;
};

// Decides what a caller may do. It keeps digests of the keys, never the keys.
class Keys {
 public:
  // Refuses unusable keys, and listening beyond loopback without any unless that is allowed.
  static absl::StatusOr<Keys> From(const AccessConfig& config);

  // `authorization` is the header's value, or empty. With no key set, everybody has full access.
  // The time taken does not depend on how much of a key is right.
  absl::StatusOr<Access> Check(std::string_view authorization) const;

 private:
  using Digest = std::array<unsigned char, 32>;

  static Digest DigestOf(std::string_view key);

  std::optional<Digest> full_;
  std::optional<Digest> read_;
};

}  // namespace warpkin::server
