#include "server/store/slots.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/series/validate.h"
#include "server/store/checksum.h"

namespace warpkin::server {

int64_t HashOfId(std::string_view id) {
  return static_cast<int64_t>(static_cast<uint64_t>(Checksum({id})) >> 2);
}

absl::StatusOr<ShardNumber> ShardNumber::Parse(std::string_view text) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(std::string(text), absl::MaxSplits('/', 1));
  ShardNumber shard;
  const bool numbers =
      absl::SimpleAtoi(parts.first, &shard.index) && absl::SimpleAtoi(parts.second, &shard.count);
  if (numbers && shard.index >= 0 && shard.index < shard.count && shard.count <= kSlots) {
    return shard;
  }
  return absl::InvalidArgumentError(absl::StrCat("the shard ", core::Quoted(text),
                                                 " must be I/N, with N from 1 to ", kSlots,
                                                 " and I from 0 to N - 1, as in 0/2 and 1/2"));
}

std::string ShardNumber::ToString() const { return absl::StrCat(index, "/", count); }

}  // namespace warpkin::server
