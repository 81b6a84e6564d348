#include "server/db/memory_budget.h"

#include <malloc.h>

#include <algorithm>
#include <mutex>

#include "absl/strings/str_format.h"

namespace warpkin::server::db {
namespace {

double Mebibytes(size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

absl::Status MemoryBudget::Share::Resize(size_t bytes) {
  if (bytes == bytes_) return absl::OkStatus();
  absl::Status status;
  const auto attempt = [&] {
    Shortage shortage;
    const core::MutexLock lock(budget_.mutex_);
    if (bytes > bytes_) status = budget_.MakeRoom(bytes - bytes_, use_, shortage);
    if (status.ok()) budget_.Recount(use_, std::exchange(bytes_, bytes), bytes);
    return shortage;
  };
  if (attempt().bytes == 0) return status;
  const std::shared_lock in_use(budget_.reclaimer_mutex_);
  if (budget_.reclaimer_) budget_.reclaimer_(attempt);
  return status;
}

void MemoryBudget::Share::Set(size_t bytes) {
  if (bytes == bytes_) return;
  const core::MutexLock lock(budget_.mutex_);
  budget_.Recount(use_, bytes_, bytes);
  bytes_ = bytes;
}

size_t MemoryBudget::Used() const {
  const core::MutexLock lock(mutex_);
  size_t used = data_ + scratch_;
  for (const HeldGraph& graph : Graphs()) used += graph.info.memory_bytes;
  return used;
}

void MemoryBudget::AddGraphs(core::GraphCache& cache, ListGraphs list) {
  const core::MutexLock lock(mutex_);
  caches_.try_emplace(&cache, std::move(list));
}

void MemoryBudget::RemoveGraphs(core::GraphCache& cache) {
  const core::MutexLock lock(mutex_);
  caches_.erase(&cache);
}

void MemoryBudget::SetReclaimer(Reclaimer reclaimer) {
  const std::scoped_lock lock(reclaimer_mutex_);
  reclaimer_ = std::move(reclaimer);
}

std::vector<MemoryBudget::HeldGraph> MemoryBudget::Graphs() const {
  std::vector<HeldGraph> graphs;
  for (const auto& [cache, list] : caches_) {
    for (const core::GraphInfo& info : list()) graphs.push_back({cache, info});
  }
  return graphs;
}

absl::Status MemoryBudget::MakeRoom(size_t bytes, Use use, Shortage& shortage) {
  const size_t headroom = limit_ / 4;
  // Scratch fills the headroom first, and takes from data's room only beyond it.
  const size_t scratch = use == Use::kData ? std::max(scratch_, headroom) : scratch_;
  const size_t ceiling = limit_ + headroom;
  std::vector<HeldGraph> graphs = Graphs();
  size_t needed = data_ + scratch + bytes;
  size_t evictable = 0;
  for (const HeldGraph& graph : graphs) {
    needed += graph.info.memory_bytes;
    if (!graph.info.building) evictable += graph.info.memory_bytes;
  }
  if (needed - evictable > ceiling) {
    shortage.bytes = needed - evictable - ceiling;
    if (use == Use::kData) {
      shortage.data_bytes = shortage.bytes - std::min(shortage.bytes, scratch - headroom);
    }
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the server's memory budget of %.1f MiB has no room for %.1f MiB more: data and writes "
        "under way take %.1f MiB, and other work %.1f MiB. Ask for less, delete data, or raise "
        "--memory-budget",
        Mebibytes(limit_), std::max(Mebibytes(bytes), 0.1), Mebibytes(data_), Mebibytes(scratch_)));
  }
  std::ranges::sort(graphs, {}, [](const HeldGraph& graph) { return graph.info.last_used; });
  for (const HeldGraph& graph : graphs) {
    if (needed <= ceiling) break;
    if (graph.info.building) continue;
    graph.cache->Evict(graph.info.comparison);
    needed -= graph.info.memory_bytes;
  }
  return absl::OkStatus();
}

void MemoryBudget::Recount(Use use, size_t old_bytes, size_t new_bytes) {
  size_t& total = use == Use::kData ? data_ : scratch_;
  total = total - old_bytes + new_bytes;
}

void TrimHeap() { malloc_trim(0); }

}  // namespace warpkin::server::db
