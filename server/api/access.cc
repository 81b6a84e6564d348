#include "server/api/access.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "proto/transport.h"

namespace warpkin::server {

absl::StatusOr<Keys> Keys::From(const AccessConfig& config) {
  WK_RETURN_IF_ERROR(transport::ValidateKey(config.api_key));
  WK_RETURN_IF_ERROR(transport::ValidateKey(config.read_key));
  WK_ASSIGN_OR_RETURN(const auto address, transport::Address::Parse(config.listen));
  Keys keys;
  if (!config.api_key.empty()) keys.full_ = DigestOf(config.api_key);
  if (!config.read_key.empty()) keys.read_ = DigestOf(config.read_key);
  if (keys.full_ && keys.full_ == keys.read_) {
    return absl::InvalidArgumentError("the full key and the read-only key must differ");
  }
  if (!keys.full_ && !keys.read_ && !address.IsLoopback() && !config.allow_no_key) {
    return absl::FailedPreconditionError(absl::StrCat(
        "listening on ", config.listen,
        " without a key would let anyone who reaches it read and delete everything; set "
        "--api-key-file or WARPKIN_API_KEY, or pass --allow-no-key"));
  }
  return keys;
}

absl::StatusOr<Access> Keys::Check(std::string_view authorization) const {
  if (!full_ && !read_) return Access::kFull;
  if (!authorization.starts_with(transport::kKeyPrefix)) {
    return absl::UnauthenticatedError("this server needs a key, and the call carried none");
  }
  const Digest given = DigestOf(authorization.substr(transport::kKeyPrefix.size()));
  const auto matches = [&given](const std::optional<Digest>& key) {
    return key && CRYPTO_memcmp(key->data(), given.data(), given.size()) == 0;
  };
  if (matches(full_)) return Access::kFull;
  if (matches(read_)) return Access::kRead;
  return absl::UnauthenticatedError("the key is not one of this server's");
}

Keys::Digest Keys::DigestOf(std::string_view key) {
  Digest digest;
  SHA256(reinterpret_cast<const unsigned char*>(key.data()), key.size(), digest.data());
  return digest;
}

}  // namespace warpkin::server
