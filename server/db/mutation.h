#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "server/db/next_version.h"
#include "server/store/shared_store.h"

namespace warpkin::server::db {

// What a mutation looks at. A node of a cluster reads this much from the store, and no more.
struct Reach {
  std::span<const core::SeriesPtr> series;  // It compares these with the stored ones of their ids.
  std::vector<Touch> recordings;            // An id may occur several times.

  // Of these it needs the metadata, and of recordings the points from `selected_from` on.
  std::optional<Selection> selection;
  int64_t selected_from = Touch().position;

  // Whether recordings that are selected by filter may come a few at a time, with an Apply and a
  // Record for each part. Only for a mutation that is not WriteSize::kSmall.
  bool in_parts = false;
};

// One caller's atomic change to a collection's series or recordings. Small ones that arrive
// together share a commit, so another caller's thread may run these methods while their own waits.
class Mutation {
 public:
  // Judges the change against `next`, and makes it there. An error refuses this mutation alone, and
  // must leave `next` with the same content.
  //
  // If a shared commit fails, Apply is called again, with another `next`. It must then start afresh
  // from what was staged. That never happens to a mutation that is not WriteSize::kSmall.
  virtual absl::Status Apply(NextVersion& next) = 0;

  // Stores what the last Apply decided. It may be called more than once, and while the index is
  // being built.
  virtual absl::Status Record(Transaction& transaction) const = 0;

  virtual WriteSize size() const = 0;
  virtual Reach reach() const = 0;

  // Mutations with the same token, unless it is empty, never share a commit. So Apply finds the
  // receipt of an earlier one in the store.
  virtual std::string_view token() const { return {}; }

 protected:
  ~Mutation() = default;
};

// A small mutation names no more series or recordings than this.
inline constexpr size_t kFewItems = 256;

// The size of a mutation that holds `bytes` of memory.
inline WriteSize SizeOfWrite(size_t bytes) {
  if (bytes <= size_t{256} << 10) return WriteSize::kSmall;
  return bytes < size_t{16} << 20 ? WriteSize::kMedium : WriteSize::kLarge;
}

}  // namespace warpkin::server::db
