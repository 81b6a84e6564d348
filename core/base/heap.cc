#include "core/base/heap.h"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>

namespace warpkin::core {

// A block that is freed at once stays mapped, and the next allocations are cut from it.
void GrowHeapAhead(size_t bytes) {
  constexpr size_t kBlockBytes = 120 << 10;  // From 128 KiB on, glibc may return it to the system.
  constexpr int kPopulateWrite = 23;         // Older headers lack it, and older kernels refuse it.
  thread_local size_t since_growth = 0;
  since_growth += bytes;
  if (since_growth < kBlockBytes - kBlockBytes / 8) return;
  since_growth = 0;
  const auto block = std::make_unique_for_overwrite<char[]>(kBlockBytes);
  void* pages = block.get();
  size_t size = kBlockBytes;
  std::align(static_cast<size_t>(getpagesize()), 1, pages, size);
  madvise(pages, size, kPopulateWrite);
}

}  // namespace warpkin::core
