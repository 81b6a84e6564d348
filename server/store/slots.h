#pragma once

// How a cluster divides series and recordings among its nodes. Stored data depends on HashOfId.

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace warpkin::server {

inline constexpr int kSlots = 4'096;

// A hash has 62 bits, of which the highest 12 are the slot. So a range of slots is one of hashes.
int64_t HashOfId(std::string_view id);
inline constexpr int64_t kHashesInSlot = int64_t{1} << 50;
inline int SlotOf(std::string_view id) { return static_cast<int>(HashOfId(id) / kHashesInSlot); }

// Shard `index` of `count`, which holds one range of slots. The default holds all.
struct ShardNumber {
  // Reads "I/N", with I from 0 and N at most kSlots.
  static absl::StatusOr<ShardNumber> Parse(std::string_view text);

  // The shard that holds `id`, out of `count`.
  static ShardNumber Holding(std::string_view id, int count) {
    return {SlotOf(id) * count / kSlots, count};
  }

  int first_slot() const { return (index * kSlots + count - 1) / count; }
  int end_slot() const { return ShardNumber{index + 1, count}.first_slot(); }
  bool Holds(std::string_view id) const { return count == 1 || Holding(id, count) == *this; }
  std::string ToString() const;

  bool operator==(const ShardNumber&) const = default;

  int index = 0;
  int count = 1;
};

}  // namespace warpkin::server
