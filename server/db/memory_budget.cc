#include "server/db/memory_budget.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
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

size_t MemoryBudget::Used() {
  const core::MutexLock lock(mutex_);
  Graphs();
  return data_ + scratch_ + dead_ + graphs_;
}

bool MemoryBudget::Crowded() const { return DeadExceeds(limit_ / 64, limit_ - limit_ / 16); }

bool MemoryBudget::Overdrawn() const { return DeadExceeds(limit_ / 32, limit_); }

bool MemoryBudget::DeadExceeds(size_t least_dead, size_t least_total) const {
  const core::MutexLock lock(mutex_);
  return dead_ > least_dead && data_ + dead_ + graphs_ > least_total;
}

void MemoryBudget::AddGraphs(core::GraphCache& cache, ListGraphs list) {
  const core::MutexLock lock(mutex_);
  caches_.try_emplace(&cache, CountedCache{.list = std::move(list)});
}

void MemoryBudget::RemoveGraphs(core::GraphCache& cache) {
  const core::MutexLock lock(mutex_);
  if (const auto removed = caches_.extract(&cache)) graphs_ -= removed.mapped().bytes;
}

void MemoryBudget::SetReclaimer(Reclaimer reclaimer) {
  const std::scoped_lock lock(reclaimer_mutex_);
  reclaimer_ = std::move(reclaimer);
}

void MemoryBudget::RecountGraphs(core::GraphCache& cache, size_t more_bytes) {
  const core::MutexLock lock(mutex_);
  const auto found = caches_.find(&cache);
  if (found == caches_.end()) return;
  size_t bytes = more_bytes;
  for (const core::GraphInfo& info : found->second.list()) bytes += info.memory_bytes;
  graphs_ = graphs_ - std::exchange(found->second.bytes, bytes) + bytes;
}

std::vector<MemoryBudget::HeldGraph> MemoryBudget::Graphs() {
  std::vector<HeldGraph> graphs;
  graphs_ = 0;
  for (auto& [cache, counted] : caches_) {
    counted.bytes = 0;
    for (const core::GraphInfo& info : counted.list()) {
      graphs.push_back({cache, info});
      counted.bytes += info.memory_bytes;
    }
    graphs_ += counted.bytes;
  }
  return graphs;
}

absl::Status MemoryBudget::MakeRoom(size_t bytes, Use use, Shortage& shortage) {
  const size_t headroom = limit_ / 4;
  // Scratch fills the headroom first, and takes from data's room only beyond it.
  const size_t others = use == Use::kData ? std::max(scratch_, headroom) : scratch_ + dead_;
  const size_t ceiling = limit_ + headroom;
  if (data_ + others + graphs_ + bytes <= ceiling) return absl::OkStatus();
  std::vector<HeldGraph> graphs = Graphs();
  size_t needed = data_ + others + graphs_ + bytes;
  size_t evictable = 0;
  for (const HeldGraph& graph : graphs) {
    if (!graph.info.building) evictable += graph.info.memory_bytes;
  }
  if (needed - evictable > ceiling) {
    shortage.bytes = needed - evictable - ceiling;
    if (use == Use::kData) {
      shortage.data_bytes = shortage.bytes - std::min(shortage.bytes, others - headroom);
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
  size_t& not_data = use == Use::kDead ? dead_ : scratch_;
  size_t& total = use == Use::kData ? data_ : not_data;
  total = total - old_bytes + new_bytes;
}

void TrimHeap() { malloc_trim(0); }

void HeapTrimmer::TrimIfSlack() {
  const size_t least_slack = std::max(budget_.limit() / 32, size_t{16} << 20);
  const int64_t slack = Slack();
  slack_after_trim_ = std::min(slack_after_trim_, slack);
  if (std::cmp_less(slack - slack_after_trim_, least_slack)) return;
  TrimHeap();
  slack_after_trim_ = Slack();
}

int64_t HeapTrimmer::Slack() {
  int64_t mapped_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE) - static_cast<int64_t>(budget_.Used());
}

}  // namespace warpkin::server::db
