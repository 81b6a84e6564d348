#include "server/db/holdings.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "core/index/segment.h"
#include "server/db/catalog.h"

namespace warpkin::server::db {
namespace {

size_t BytesOnlyIn(const core::Snapshot& older, const core::Snapshot& newer) {
  size_t bytes = 0;
  const auto kept = newer.segments();
  for (const auto& entry : older.segments()) {
    if (std::ranges::count(kept, entry.segment, &core::Snapshot::LiveSegment::segment) == 0) {
      bytes += entry.segment->MemoryBytes();
    }
  }
  return bytes;
}

// A recording shares its points with what it was, but for those that have expired.
size_t BytesOnlyIn(const core::RecordingSet& older, const core::RecordingSet& newer) {
  size_t bytes = 0;
  for (const core::RecordingPtr& old : older.recordings()) {
    const core::RecordingPtr now = newer.Find(old->metadata().id);
    if (!now || now->incarnation() != old->incarnation()) {
      bytes += old->MemoryBytes();
    } else if (now->first() > old->first()) {
      const auto expired = static_cast<size_t>(std::min(now->first() - old->first(), old->held()));
      bytes += expired * sizeof(double) * (old->channels() + 1);
    }
  }
  return bytes;
}

size_t BytesOnlyIn(const Version& older, const VersionPtr& newer) {
  if (&older == newer.get()) return 0;
  if (!newer || newer->kind() != older.kind()) return older.MemoryBytes();
  if (older.kind() == CollectionKind::kSeries) return BytesOnlyIn(older.series(), newer->series());
  return BytesOnlyIn(older.recordings(), newer->recordings());
}

}  // namespace

void Holdings::Add(Pin pin) {
  const core::MutexLock lock(mutex_);
  std::erase_if(pins_, [&](const Pin& old) {
    return old.version.expired() || old.version.lock() == pin.version.lock();
  });
  pins_.push_back(std::move(pin));
}

std::vector<Pin> Holdings::pins() const {
  const core::MutexLock lock(mutex_);
  return pins_;
}

PinnedBytes CountPinned(const Catalog& catalog, std::span<const Pin> pins) {
  struct Held {
    VersionPtr version;
    size_t index;
  };
  std::map<std::string, std::vector<Held>> by_collection;
  for (size_t i = 0; i < pins.size(); ++i) {
    if (VersionPtr version = pins[i].version.lock()) {
      by_collection[pins[i].collection].push_back({std::move(version), i});
    }
  }
  PinnedBytes bytes{.each = std::vector<size_t>(pins.size())};
  for (auto& [name, all] : by_collection) {
    // Going back in time, each version adds what the one after it lacks.
    std::ranges::sort(all, std::greater(), [](const Held& held) {
      return std::pair(held.version->sequence, held.version.get());
    });
    const CollectionPtr collection = catalog.Find(name);
    VersionPtr newer = collection ? collection->Current() : nullptr;
    size_t sum = 0;
    for (const Held& held : all) {
      sum += BytesOnlyIn(*held.version, newer);
      bytes.each[held.index] = sum;
      newer = held.version;
    }
    bytes.total += sum;
  }
  return bytes;
}

}  // namespace warpkin::server::db
