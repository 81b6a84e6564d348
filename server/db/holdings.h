#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "core/base/mutex.h"

namespace warpkin::server::db {

class Catalog;
struct Version;

// A version that a caller keeps alive, with the name of its collection.
struct Pin {
  std::string collection;
  std::weak_ptr<const Version> version;
};

// About what memory one caller holds, and so what ending its call would free. Thread-safe.
class Holdings {
 public:
  std::atomic<size_t> scratch_bytes = 0;  // The most that it has asked for at once.
  std::atomic<size_t> staged_bytes = 0;   // For a write that has not committed.

  void Add(Pin pin);
  std::vector<Pin> pins() const;

 private:
  mutable core::Mutex mutex_;
  std::vector<Pin> pins_ ABSL_GUARDED_BY(mutex_);
};

// The memory that pins keep alive beyond the latest versions. The figures err on the high side.
struct PinnedBytes {
  size_t total = 0;          // What several pins share counts once.
  std::vector<size_t> each;  // For every pin, in order.
};

PinnedBytes CountPinned(const Catalog& catalog, std::span<const Pin> pins);

}  // namespace warpkin::server::db
