#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/src/convert.h"
#include "proto/transport.h"

namespace warpkin {

inline constexpr size_t kFramingBytes = 16;  // At most, around an item of a repeated field.

// When a message is full: at `most_bytes`, or at `enough_bytes` once it has `enough_items`.
struct MessageSize {
  size_t most_bytes = transport::kChunkBytes;
  size_t enough_bytes = transport::kChunkBytes;
  int enough_items = 0;

  bool IsFull(size_t bytes, int items) const {
    return bytes >= (items < enough_items ? most_bytes : enough_bytes);
  }
};

// The next message of a stream that has sent so many queries. The first are small, so that the
// server starts early. Later ones have enough for each core or shard to read its data once for
// many.
inline MessageSize QueryMessage(int64_t sent) {
  const int64_t queries = sent == 0 ? 32 : std::clamp<int64_t>(sent / 2, 256, 2'048);
  return {4 * transport::kChunkBytes, transport::kChunkBytes / 16, static_cast<int>(queries)};
}

template <class Item>
absl::Status TooLarge(const Item& item) {
  if constexpr (requires { item.values; }) {
    return absl::InvalidArgumentError(
        absl::StrCat("a series or query of ", item.values.data.size(),
                     " values is too large; the limit is 100,000 points a channel and 500,000 "
                     "values in all. Store longer data as a recording"));
  } else {
    return absl::InvalidArgumentError("a label with its tags is too large for a message");
  }
}

// Moves items from `source` into `field` through encode(item, message) until the message is full.
// Returns whether the source may have more.
template <class Item, class Message, class Encoder>
absl::StatusOr<bool> Fill(const Source<Item>& source, const MessageSize& size,
                          google::protobuf::RepeatedPtrField<Message>& field,
                          const Encoder& encode) {
  size_t bytes = 0;
  while (!size.IsFull(bytes, field.size())) {
    const absl::StatusOr<std::optional<Item>> next = source();
    if (!next.ok()) return next.status();
    const std::optional<Item>& item = *next;
    if (!item) return false;
    Message& message = *field.Add();
    encode(*item, message);
    bytes += message.ByteSizeLong() + kFramingBytes;
    if (bytes > transport::kMaxRequestBytes) {
      field.RemoveLast();
      return TooLarge(*item);
    }
  }
  return true;
}

// The `fill` of a request that has `queries`.
inline auto FillQueries(const Source<Query>& queries) {
  return [&queries, sent = int64_t{0}](auto& request) mutable {
    const auto encode = [&](const Query& query, v1::Query& wire) {
      Encode(query, wire);
      ++sent;
    };
    return Fill(queries, QueryMessage(sent), *request.mutable_queries(), encode);
  };
}

}  // namespace warpkin
