#include "client/cli/watch_keeper.h"

#include <pthread.h>

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "client/base/errors.h"
#include "client/base/output_file.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "proto/transport.h"

namespace warpkin::cli {
namespace {

constexpr timespec kBetweenLooks = {.tv_nsec = 200'000'000};
constexpr double kRestForASecondOfSaving = 20;
// A watch that has not stopped by then is held up by a reader of its output.
constexpr double kSecondsToStop = 2;

bool IsIgnored(int signal) {
  struct sigaction action = {};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

}  // namespace

absl::StatusOr<WatchCursor> ReadCursor(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_type type = fs::status(path, error).type();
  if (path == "-" || (!error && type != fs::file_type::regular)) {
    return Invalid("--cursor needs a regular file, which {} is not", path);
  }
  if (path.empty() || type == fs::file_type::not_found || fs::is_empty(path, error)) {
    return WatchCursor();
  }
  WK_ASSIGN_OR_RETURN(const std::string bytes, transport::ReadFile(path));
  absl::StatusOr<WatchCursor> cursor = WatchCursor::Parse(bytes);
  if (!cursor.ok()) return Invalid("{}: {}", path, std::string(cursor.status().message()));
  return cursor;
}

WatchKeeper::WatchKeeper(const WatchCursor& cursor, std::string path)
    : cursor_(cursor), path_(std::move(path)) {
  sigemptyset(&endings_);
  sigaddset(&endings_, SIGINT);
  sigaddset(&endings_, SIGTERM);
  if (!IsIgnored(SIGHUP)) sigaddset(&endings_, SIGHUP);
  // A reader that leaves makes a write fail. Its signal waits until the cursor has been saved.
  sigset_t blocked = endings_;
  sigaddset(&blocked, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &blocked, &old_mask_);
  thread_ = std::jthread([this](const std::stop_token& done) { Keep(done); });
}

WatchKeeper::~WatchKeeper() {
  thread_.request_stop();
  pthread_kill(thread_.native_handle(), SIGINT);  // Ends its wait.
  thread_.join();
  pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr);
}

absl::Status WatchKeeper::Save() {
  const std::lock_guard lock(mutex_);
  const uint64_t changes = cursor_.changes();
  if (status_.ok() && !path_.empty() && changes != saved_changes_) {
    status_ = WriteFile(path_, cursor_.Serialize());
    saved_changes_ = changes;
  }
  return status_;
}

void WatchKeeper::Keep(const std::stop_token& done) {
  Stopwatch since_saving;
  double rest = 0;
  std::optional<Stopwatch> since_signal;
  while (!done.stop_requested()) {
    if (since_saving.Seconds() >= rest) {
      const Stopwatch saving;
      if (!Save().ok()) stop_.request_stop();
      rest = saving.Seconds() * kRestForASecondOfSaving;
      since_saving = Stopwatch();
    }
    if (since_signal && since_signal->Seconds() > kSecondsToStop) {
      std::_Exit(Save().ok() ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    if (sigtimedwait(&endings_, nullptr, &kBetweenLooks) > 0 && !since_signal) {
      since_signal.emplace();
      stop_.request_stop();
    }
  }
}

}  // namespace warpkin::cli
