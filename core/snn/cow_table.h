#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

namespace warpkin::core {

// An array whose copies share their elements until one is edited. A copy costs one pointer for
// each 64 elements. The original must outlive the editing of its copy, and may be read meanwhile.
template <class T>
class CowTable {
 public:
  size_t size() const { return size_; }

  const T& operator[](size_t index) const { return *(*pages_[index / kPage])[index % kPage]; }

  T& Edit(size_t index) {
    Page& page = Unshare(pages_[index / kPage]);
    return Unshare(page[index % kPage]);
  }

  T& Append() {
    if (size_ % kPage == 0) pages_.push_back(std::make_shared<Page>());
    Page& page = Unshare(pages_.back());
    std::shared_ptr<T>& element = page[size_ % kPage];
    element = std::make_shared<T>();
    ++size_;
    return *element;
  }

 private:
  static constexpr size_t kPage = 64;
  using Page = std::array<std::shared_ptr<T>, kPage>;

  template <class Held>
  static Held& Unshare(std::shared_ptr<Held>& held) {
    if (held.use_count() > 1) held = std::make_shared<Held>(*held);
    return *held;
  }

  std::vector<std::shared_ptr<Page>> pages_;
  size_t size_ = 0;
};

}  // namespace warpkin::core
