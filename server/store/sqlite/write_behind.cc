#include "server/store/sqlite/write_behind.h"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace warpkin::server {

WriteBehind::WriteBehind(const std::filesystem::path& file)
    : descriptor_(open(file.c_str(), O_RDONLY | O_CLOEXEC)) {}

WriteBehind::~WriteBehind() { close(descriptor_); }

std::jthread WriteBehind::Start() const {
  const auto end = [this] { return lseek(descriptor_, 0, SEEK_END); };
  return std::jthread([this, end, start = end()](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any pause;
    // Each part is advised twice: the first time starts its writing, and the second drops it.
    for (off_t written = start, writing = start; !stop.stop_requested();) {
      pause.wait_for(lock, stop, std::chrono::milliseconds(10), [] { return false; });
      const off_t from = written;
      written = writing;
      writing = end();
      posix_fadvise(descriptor_, from, 0, POSIX_FADV_DONTNEED);
    }
  });
}

}  // namespace warpkin::server
