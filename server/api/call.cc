#include "server/api/call.h"

#include <algorithm>
#include <atomic>
#include <future>

#include "common/status_macros.h"

namespace warpkin::server {

absl::StatusOr<MemoryBudget::Share> Call::Scratch(size_t bytes) const {
  // The limit on calls bounds the sum of smaller amounts, and small queries skip the budget's lock.
  constexpr size_t kLeastCounted = size_t{64} << 10;
  MemoryBudget::Share share(catalog_.budget(), MemoryBudget::Use::kScratch);
  if (bytes >= kLeastCounted) WK_RETURN_IF_ERROR(share.Resize(bytes));
  return share;
}

size_t Call::ItemsAtOnce(size_t item_bytes) const {
  constexpr size_t kPartOfBudget = 64;
  return std::max<size_t>(1, catalog_.budget().limit() / kPartOfBudget / (item_bytes + 1));
}

void Call::Narrate(const char* phase, const ProgressWriter& writer,
                   absl::FunctionRef<void(const core::Progress&)> work) {
  if (!writer) return work({});
  std::atomic<size_t> done = 0;
  std::atomic<size_t> total = 0;
  std::future<void> finished = std::async(std::launch::async, [&] {
    work([&](size_t new_done, size_t new_total) {
      total = new_total;
      done = new_done;
    });
  });
  while (finished.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) {
    // If the caller has left, the work learns of it from its interruption.
    if (const size_t all = total; all > 0)
      writer(phase, std::min<size_t>(done, all), all).IgnoreError();
  }
  finished.get();
}

absl::Status ReplyTooLarge() {
  return absl::OutOfRangeError(
      "the reply would pass 4 MiB; ask for less, or use SearchBatch for a large search");
}

absl::Status NeedsFullKey() {
  return absl::PermissionDeniedError("this call needs the full key, not the read-only key");
}

}  // namespace warpkin::server
