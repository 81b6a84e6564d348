#include "client/cli/console.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <tuple>

#include "client/base/text.h"
#include "client/cli/render/chart.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

constexpr auto kBarInterval = std::chrono::milliseconds(100);
constexpr int kBarWidth = 20;

std::atomic<bool> bar_shown = false;  // Not a member, for the sake of signal handlers.

void WriteMessage(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

Console::Console()
    : results_on_terminal_(isatty(STDOUT_FILENO) != 0),
      messages_on_terminal_(isatty(STDERR_FILENO) != 0),
      next_bar_(Clock::now() + 3 * kBarInterval) {
  static std::array<char, size_t{1} << 16> buffer;  // As much as a pipe holds.
  std::setvbuf(stdout, buffer.data(), results_on_terminal_ ? _IOLBF : _IOFBF, buffer.size());
}

void Console::Print(std::string_view text) {
  const absl::MutexLock lock(&mutex_);
  std::string printable;
  if (results_on_terminal_) {
    EraseBar();
    printable = Printable(text, kLayoutCharacters);
    text = printable;
  }
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) write_error_ = errno;
}

void Console::Note(std::string_view message) {
  Flush().IgnoreError();  // Keeps both streams in order. The last Flush reports any failure.
  WriteMessage(Printable(message) + "\n");
}

void Console::Progress(std::string_view task, uint64_t done, uint64_t total) {
  if (!messages_on_terminal_) return;
  const absl::MutexLock lock(&mutex_);
  const Clock::time_point now = Clock::now();
  if (task != task_) {
    task_ = task;
    task_start_ = now;
  }
  if (now < next_bar_) return;
  next_bar_ = now + kBarInterval;

  std::string amount = FormatCount(done);
  if (total > 0) {
    const double share = static_cast<double>(std::min(done, total)) / static_cast<double>(total);
    const double seconds = std::chrono::duration<double>(now - task_start_).count();
    amount = fmt::format("{:░<{}} {:3.0f}%", Bar(share, kBarWidth), kBarWidth, 100 * share);
    if (seconds > 1 && share > 0.01) {
      amount += fmt::format("  {} left", FormatSeconds(std::ceil(seconds * (1 - share) / share)));
    }
  }
  // Wrapping is off while the line is written, so that a narrow terminal does not scroll.
  WriteMessage(fmt::format("\r\x1b[?7l{}  {}\x1b[K\x1b[?7h", Printable(task), amount));
  bar_shown = true;
}

absl::Status Console::Flush() {
  const absl::MutexLock lock(&mutex_);
  EraseBar();
  if (std::fflush(stdout) != 0) write_error_ = errno;
  if (write_error_ == 0) return absl::OkStatus();
  return absl::ErrnoToStatus(write_error_, "cannot write to standard output");
}

void Console::EraseBar() {
  constexpr std::string_view kErase = "\r\x1b[K";
  if (bar_shown.exchange(false)) std::ignore = write(STDERR_FILENO, kErase.data(), kErase.size());
}

}  // namespace warpkin::cli
