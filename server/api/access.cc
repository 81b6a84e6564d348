#include "server/api/access.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "proto/transport.h"
#include "server/api/key_file.h"

namespace warpkin::server {
namespace {

absl::StatusOr<std::vector<KeyLine>> KeysIn(const std::string& file, const std::string& key) {
  if (!file.empty()) return ReadKeyFile(file);
  WK_RETURN_IF_ERROR(transport::ValidateKey(key));
  return key.empty() ? std::vector<KeyLine>() : std::vector<KeyLine>{{key}};
}

}  // namespace

absl::Status Grant::Validity() const {
  const State state = state_;
  if (state == State::kValid) return absl::OkStatus();
  if (state == State::kRemoved) return absl::UnauthenticatedError("the key has been withdrawn");
  return absl::UnavailableError("what the key allows has changed; call again");
}

absl::StatusOr<Keys> Keys::From(const AccessConfig& config) {
  Keys keys;
  keys.shared_->config = config;
  WK_ASSIGN_OR_RETURN(const size_t count, keys.Reload());
  WK_ASSIGN_OR_RETURN(const auto address, transport::Address::Parse(config.listen));
  if (count > 0) return keys;
  if (!address.IsLoopback() && !config.allow_no_key) {
    return absl::FailedPreconditionError(absl::StrCat(
        "listening on ", config.listen,
        " without a key would let anyone who reaches it read and delete everything; set "
        "--api-key-file or WARPKIN_API_KEY, or pass --allow-no-key"));
  }
  keys.shared_->keyless = std::make_shared<Grant>(Access::kFull, db::Scope());
  return keys;
}

absl::StatusOr<size_t> Keys::Reload() {
  WK_ASSIGN_OR_RETURN(std::vector<Key> keys, ReadAll(shared_->config));
  Shared& shared = *shared_;
  const core::MutexLock lock(shared.mutex);
  for (const Key& old : shared.keys) {
    const auto kept = std::ranges::find(keys, old.digest, &Key::digest);
    if (kept == keys.end()) {
      old.grant->state_ = Grant::State::kRemoved;
    } else if (kept->grant->access() != old.grant->access() ||
               kept->grant->scope() != old.grant->scope()) {
      old.grant->state_ = Grant::State::kChanged;
    } else {
      kept->grant = old.grant;
    }
  }
  shared.keys = std::move(keys);
  return shared.keys.size();
}

absl::StatusOr<GrantPtr> Keys::Check(std::string_view authorization) const {
  Shared& shared = *shared_;
  if (shared.keyless) return shared.keyless;
  if (!absl::StartsWithIgnoreCase(std::string(authorization), std::string(transport::kKeyPrefix))) {
    return absl::UnauthenticatedError("this server needs a key, and the call carried none");
  }
  authorization.remove_prefix(transport::kKeyPrefix.size());
  while (authorization.starts_with(' ')) authorization.remove_prefix(1);
  const Digest given = DigestOf(authorization);
  const core::MutexLock lock(shared.mutex);
  for (const Key& key : shared.keys) {
    if (CRYPTO_memcmp(key.digest.data(), given.data(), given.size()) == 0) return key.grant;
  }
  return absl::UnauthenticatedError("the key is not one of this server's");
}

Keys::Digest Keys::DigestOf(std::string_view key) {
  Digest digest;
  SHA256(reinterpret_cast<const unsigned char*>(key.data()), key.size(), digest.data());
  return digest;
}

absl::StatusOr<std::vector<Keys::Key>> Keys::ReadAll(const AccessConfig& config) {
  std::vector<Key> keys;
  for (const auto& [access, file, key] :
       {std::tuple(Access::kFull, config.api_key_file, config.api_key),
        std::tuple(Access::kRead, config.read_key_file, config.read_key)}) {
    WK_ASSIGN_OR_RETURN(std::vector<KeyLine> lines, KeysIn(file, key));
    for (KeyLine& line : lines) {
      const Digest digest = DigestOf(line.key);
      if (std::ranges::find(keys, digest, &Key::digest) != keys.end()) {
        return absl::InvalidArgumentError(
            absl::StrCat(line.place, "all keys, full and read-only, must differ"));
      }
      keys.push_back({digest, std::make_shared<Grant>(access, std::move(line.scope))});
    }
  }
  return keys;
}

}  // namespace warpkin::server
