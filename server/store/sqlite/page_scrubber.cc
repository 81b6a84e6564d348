#include "server/store/sqlite/page_scrubber.h"

#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "server/store/sqlite/format.h"

// The layout of pages is in https://sqlite.org/fileformat.html.
namespace warpkin::server {
namespace {

using Page = std::array<uint8_t, kPageBytes>;

// An overflow page starts with a page's number. In a file of this size or less, its first byte is
// therefore below that of any b-tree page.
constexpr int64_t kLargestFileBytes = kPageBytes << 24;

struct Methods : sqlite3_io_methods {
  decltype(sqlite3_io_methods::xWrite) plain_write;
};

// The bytes between a b-tree page's pointers and its cells. Empty for any other page.
std::span<const uint8_t> UnusedPart(std::span<const uint8_t> page, int64_t number) {
  constexpr int64_t kPagesBetweenPointerMaps = kPageBytes / 5 + 1;
  if (number == 1 || (number - 2) % kPagesBetweenPointerMaps == 0) return {};
  const bool is_interior = page[0] == 2 || page[0] == 5;
  const bool is_leaf = page[0] == 10 || page[0] == 13;
  if (!is_interior && !is_leaf) return {};
  const auto number_at = [&](size_t at) { return size_t{page[at]} << 8U | page[at + 1]; };
  const size_t start = (is_leaf ? 8 : 12) + 2 * number_at(3);
  const size_t end = number_at(5);
  if (start >= end || end > page.size()) return {};
  return page.subspan(start, end - start);
}

bool NeedsScrubbing(sqlite3_file* file, std::span<const uint8_t> unused) {
  static constexpr Page kZeros = {};
  if (unused.empty() || std::memcmp(unused.data(), kZeros.data(), unused.size()) == 0) return false;
  sqlite3_int64 bytes = 0;
  return file->pMethods->xFileSize(file, &bytes) == SQLITE_OK && bytes <= kLargestFileBytes;
}

int Write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
  const auto write = static_cast<const Methods*>(file->pMethods)->plain_write;
  if (size != kPageBytes || offset % kPageBytes != 0) return write(file, data, size, offset);
  const std::span page(static_cast<const uint8_t*>(data), kPageBytes);
  const std::span<const uint8_t> unused = UnusedPart(page, offset / kPageBytes + 1);
  if (!NeedsScrubbing(file, unused)) return write(file, data, size, offset);
  Page clean;
  std::ranges::copy(page, clean.begin());
  std::fill_n(clean.begin() + (unused.data() - page.data()), unused.size(), 0);
  return write(file, clean.data(), size, offset);
}

}  // namespace

std::shared_ptr<void> ScrubPagesOf(sqlite3_file& file) {
  const auto methods = std::make_shared<Methods>(Methods{*file.pMethods, file.pMethods->xWrite});
  methods->xWrite = Write;
  file.pMethods = methods.get();
  return methods;
}

}  // namespace warpkin::server
