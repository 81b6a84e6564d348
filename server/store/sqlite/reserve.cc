#include "server/store/sqlite/reserve.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

namespace warpkin::server {
namespace {

constexpr int64_t kMostBytes = int64_t{64} << 20;
constexpr int64_t kStepBytes = int64_t{64} << 10;

// A mebibyte more for every 64 that are stored.
int64_t WantedBytes(const Folder& folder) {
  return std::min(kMostBytes, Reserve::kLeastBytes + (FileBytes(folder.store_file()) >> 26 << 20));
}

void Cut(const std::filesystem::path& file, int64_t bytes) {
  std::error_code ignored;
  std::filesystem::resize_file(file, bytes, ignored);
}

}  // namespace

void Reserve::Fill() {
  const int64_t wanted = WantedBytes(folder_);
  if (bytes_ == wanted) return;
  const int file =
      open(folder_.reserve_file().c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return;
  bytes_ = std::min(bytes_, wanted);
  for (int64_t step = wanted - bytes_; step >= kStepBytes; step = std::min(step, wanted - bytes_)) {
    if (posix_fallocate(file, bytes_, step) == 0) {
      bytes_ += step;
    } else {
      step /= 2;
    }
  }
  close(file);
  Cut(folder_.reserve_file(), bytes_);
}

void Reserve::Release() {
  bytes_ = 0;
  Cut(folder_.reserve_file(), 0);
}

void Reserve::PutAway(const Folder& folder) {
  const int64_t bytes = FileBytes(folder.reserve_file());
  unlink(folder.reserve_file().c_str());
  const int file = open(folder.store_file().c_str(), O_WRONLY | O_CLOEXEC);
  if (file < 0) return;
  fallocate(file, FALLOC_FL_KEEP_SIZE, FileBytes(folder.store_file()), bytes);
  close(file);
}

void Reserve::ReleaseAll(const Folder& folder) {
  unlink(folder.reserve_file().c_str());
  // Cutting a file at its end frees what was set aside beyond it.
  const int64_t bytes = FileBytes(folder.store_file());
  if (bytes > 0) Cut(folder.store_file(), bytes);
}

}  // namespace warpkin::server
