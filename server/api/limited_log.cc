#include "server/api/limited_log.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "absl/strings/str_cat.h"

namespace warpkin::server {

void LimitedLog::Warn(const std::string& subject, const std::string& cause) {
  if (const std::string line = LineFor(subject, cause); !line.empty()) spdlog::warn("{}", line);
}

void LimitedLog::Error(const std::string& subject, const std::string& cause) {
  if (const std::string line = LineFor(subject, cause); !line.empty()) spdlog::error("{}", line);
}

std::string LimitedLog::LineFor(const std::string& subject, const std::string& cause) {
  constexpr size_t kMaxKinds = 100;
  std::string name = cause.substr(0, cause.find_first_of("0123456789\""));
  const auto now = std::chrono::steady_clock::now();
  const core::MutexLock lock(mutex_);
  if (kinds_.size() >= kMaxKinds && !kinds_.contains(name)) name.clear();
  Kind& kind = kinds_[name];
  if (now < kind.next_line) {
    ++kind.left_out;
    return "";
  }
  kind.next_line = now + kPeriod;
  std::string line = absl::StrCat(subject, ": ", cause);
  const int64_t left_out = std::exchange(kind.left_out, 0);
  if (left_out > 0) absl::StrAppend(&line, " (and ", left_out, " more since the last such line)");
  return line;
}

}  // namespace warpkin::server
