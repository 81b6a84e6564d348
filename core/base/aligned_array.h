#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstring>
#include <memory>
#include <new>

namespace warpkin::core {

// The widest vector that a kernel loads.
inline constexpr size_t kVectorBytes = 64;

// Numbers that start on a vector boundary and are followed by one vector of readable padding, so
// that kernels need no loops for remainders.
template <class T>
class AlignedArray {
 public:
  AlignedArray() = default;
  explicit AlignedArray(size_t size) { Reserve(size); }

  // Makes room for `size` numbers. Growing replaces the contents by zeros.
  T* Reserve(size_t size) {
    const size_t padded = size + kVectorBytes / sizeof(T);
    if (padded > capacity_) Allocate(padded);
    return data();
  }

  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  size_t bytes() const { return capacity_ * sizeof(T); }

 private:
  static constexpr size_t kLeastMappedBytes = size_t{4} << 20U;

  struct Free {
    size_t bytes;
    void operator()(T* data) const {
      if (bytes >= kLeastMappedBytes) {
        munmap(data, bytes);
      } else {
        ::operator delete(data, std::align_val_t{kVectorBytes});
      }
    }
  };

  static void* Zeros(size_t bytes) {
    if (bytes < kLeastMappedBytes) {
      void* memory = ::operator new(bytes, std::align_val_t{kVectorBytes});
      return std::memset(memory, 0, bytes);
    }
    // The system clears each page for the thread that first writes to it.
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    // Searches read large arrays at random, which small pages slow down with TLB misses.
    madvise(pages, bytes, MADV_HUGEPAGE);
    return pages;
  }

  void Allocate(size_t capacity) {
    const size_t bytes = capacity * sizeof(T);
    data_ = std::unique_ptr<T, Free>(static_cast<T*>(Zeros(bytes)), Free{.bytes = bytes});
    capacity_ = capacity;
  }

  std::unique_ptr<T, Free> data_;
  size_t capacity_ = 0;
};

}  // namespace warpkin::core
