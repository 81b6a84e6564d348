#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "core/base/mutex.h"
#include "server/db/scope.h"

namespace warpkin::server {

// kNone is what health checks need: no key, no call slot, and no loaded data.
enum class Access : uint8_t { kNone, kRead, kFull };

struct AccessConfig {
  std::string listen = "127.0.0.1:0";  // Where callers reach the server.
  std::string api_key;                 // Each key counts only if its file is not given.
  std::string read_key;
  std::string api_key_file;
  std::string read_key_file;
  bool allow_no_key = false;
};

// What one key allows.
class Grant {
 public:
  Grant(Access access, db::Scope scope) : access_(access), scope_(std::move(scope)) {}

  Access access() const { return access_; }
  const db::Scope& scope() const { return scope_; }

  // OK until a reload removes the key or changes what it allows. Its calls should then end.
  absl::Status Validity() const;

 private:
  friend class Keys;
  enum class State : uint8_t { kValid, kChanged, kRemoved };

  const Access access_;
  const db::Scope scope_;
  std::atomic<State> state_ = State::kValid;
};

using GrantPtr = std::shared_ptr<const Grant>;

// Decides what a caller may do. Copies share their keys. Thread-safe.
class Keys {
 public:
  // Refuses unusable keys, and listening beyond loopback without any unless that is allowed.
  static absl::StatusOr<Keys> From(const AccessConfig& config);

  // Reads the key files again, and returns the number of keys. An error changes nothing.
  absl::StatusOr<size_t> Reload();

  // `authorization` is the header's value, or empty. With no key set, everybody has full access.
  // The time taken does not depend on how much of a key is right.
  absl::StatusOr<GrantPtr> Check(std::string_view authorization) const;

 private:
  using Digest = std::array<unsigned char, 32>;

  struct Key {
    Digest digest;
    std::shared_ptr<Grant> grant;
  };

  struct Shared {
    AccessConfig config;
    GrantPtr keyless;  // Set if there are no keys.
    core::Mutex mutex;
    std::vector<Key> keys ABSL_GUARDED_BY(mutex);
  };

  Keys() = default;

  static Digest DigestOf(std::string_view key);
  static absl::StatusOr<std::vector<Key>> ReadAll(const AccessConfig& config);

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace warpkin::server
