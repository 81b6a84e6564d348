#include "server/db/context.h"

#include <algorithm>
#include <atomic>
#include <future>

#include "common/status_macros.h"
#include "server/db/catalog.h"

namespace warpkin::server::db {

Context::Context(Catalog& catalog, core::Interruption interruption)
    : catalog_(catalog), scheduler_(catalog.scheduler()), interruption_(std::move(interruption)) {}

absl::StatusOr<MemoryBudget::Share> Context::Scratch(size_t bytes) const {
  MemoryBudget::Share share(catalog_.budget(), MemoryBudget::Use::kScratch);
  if (bytes < kLeastCountedBytes) return share;
  WK_RETURN_IF_ERROR(share.Resize(bytes));
  holdings_.scratch_bytes = std::max(holdings_.scratch_bytes.load(), bytes);
  return share;
}

size_t Context::ItemsAtOnce(size_t item_bytes) const {
  constexpr size_t kPartOfBudget = 64;
  return std::max<size_t>(1, catalog_.budget().limit() / kPartOfBudget / (item_bytes + 1));
}

void Context::ReturnFreedMemory() const {
  constexpr size_t kWorthReturning = size_t{32} << 20;
  if (freed_bytes_ >= kWorthReturning) TrimHeap();
}

void Context::RelayProgress(const char* phase, const ProgressWriter& writer,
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
    const size_t all = total;
    // If the caller has left, the work learns of it from its interruption.
    if (all > 0) writer(phase, std::min<size_t>(done, all), all).IgnoreError();
  }
  finished.get();
}

}  // namespace warpkin::server::db
