#include "core/series/placement.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "common/status_macros.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

template <class... Parts>
std::string About(const Recording& recording, const Parts&... parts) {
  return absl::StrCat("recording ", Quoted(recording.metadata().id), parts...);
}

std::string SpellTime(double time, Clock clock) {
  if (clock != Clock::kUtc) return absl::StrFormat("%.16g", time);
  const absl::Duration microseconds = absl::Microseconds(std::round(time * 1e6));
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", absl::UnixEpoch() + microseconds,
                          absl::UTCTimeZone());
}

bool SamePoint(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b) ||
         (std::isnan(a) && std::isnan(b));
}

// How many of the first `times` equal those of `recording` from `start` on, before one differs.
int CountSameTimes(const Recording& recording, int64_t start, std::span<const double> times) {
  const int64_t most = std::min<int64_t>(std::ssize(times), recording.length() - start);
  int count = 0;
  while (count < most && recording.TimeAt(start + count) == times[count]) ++count;
  return count;
}

// The same for the `count` points of `values` from `first` on.
int CountSameValues(const Recording& recording, int64_t start, ValuesView values, int first,
                    int count) {
  std::vector<double> held(count);
  for (int channel = 0; channel < values.channels; ++channel) {
    recording.Read(channel, start, held);
    const std::span<const double> sent = values.channel(channel).subspan(first);
    const auto first_difference = std::ranges::mismatch(held, sent, SamePoint).in1;
    held.erase(first_difference, held.end());
  }
  return static_cast<int>(held.size());
}

// `recording` with all but the first `held` points appended.
absl::StatusOr<Recording> WithRest(const Recording& recording, int held, ValuesView values,
                                   std::span<const double> times) {
  if (held == 0) return recording.Appended(values, times);
  if (held == values.length()) return recording;
  Values rest{.channels = values.channels};
  for (int channel = 0; channel < values.channels; ++channel) {
    const std::span<const double> points = values.channel(channel).subspan(held);
    rest.data.insert(rest.data.end(), points.begin(), points.end());
  }
  return recording.Appended(rest.view(), times.empty() ? times : times.subspan(held));
}

}  // namespace

absl::StatusOr<Recording> PlaceAt(const Recording& recording, int64_t start, ValuesView values,
                                  std::span<const double> times) {
  if (start > recording.length()) {
    return absl::OutOfRangeError(About(recording, " has ", recording.length(),
                                       " points, so a piece cannot start at ", start));
  }
  const int held = static_cast<int>(std::min<int64_t>(recording.length() - start, values.length()));
  const int same_times = times.empty() ? held : CountSameTimes(recording, start, times);
  if (const int same = CountSameValues(recording, start, values, 0, same_times); same < held) {
    return absl::AlreadyExistsError(About(recording, " already holds another point at position ",
                                          start + same, "; append from position ",
                                          recording.length(), ", or write it anew with replace"));
  }
  return WithRest(recording, held, values, times);
}

absl::StatusOr<Recording> PlaceAtEnd(const Recording& recording, ValuesView values,
                                     std::span<const double> times) {
  const Clock clock = recording.clock();
  int held = 0;
  while (held < std::ssize(times) && std::isfinite(times[held])) {
    const int64_t start = recording.FirstAtOrAfter(times[held]);
    if (start == recording.length()) break;
    const int run = CountSameTimes(recording, start, times.subspan(held));
    if (run == 0) {
      return absl::InvalidArgumentError(About(
          recording, " ends at ", SpellTime(recording.TimeAt(recording.length() - 1), clock),
          " and has no point at the earlier time ", SpellTime(times[held], clock),
          "; it only grows at its end, so append in time order, or write it anew with replace"));
    }
    if (const int same = CountSameValues(recording, start, values, held, run); same < run) {
      return absl::AlreadyExistsError(
          About(recording, " already holds another point at the time ",
                SpellTime(times[held + same], clock), ", position ", start + same,
                "; append only later points, or write it anew with replace"));
    }
    held += run;
  }
  return WithRest(recording, held, values, times);
}

absl::StatusOr<bool> SameContent(const Recording& a, const Recording& b, Job& job) {
  if (a.metadata() != b.metadata() || a.channels() != b.channels() || a.clock() != b.clock() ||
      a.length() != b.length()) {
    return false;
  }
  const int step = (1 << 16) / a.channels();
  for (int64_t start = 0; start < a.length(); start += step) {
    WK_RETURN_IF_ERROR(job.Poll());
    const int count = static_cast<int>(std::min<int64_t>(step, a.length() - start));
    if (CountSameValues(a, start, b.Read(start, count).view(), 0, count) < count) return false;
    for (int i = 0; i < count && a.clock() != Clock::kNone; ++i) {
      if (a.TimeAt(start + i) != b.TimeAt(start + i)) return false;
    }
  }
  return true;
}

}  // namespace warpkin::core
