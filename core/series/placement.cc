#include "core/series/placement.h"

#include <algorithm>
#include <bit>
#include <cmath>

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

bool SameValue(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b) ||
         (std::isnan(a) && std::isnan(b));
}

Values Slice(ValuesView values, int first, int count) {
  Values slice{.channels = values.channels};
  for (int channel = 0; channel < values.channels; ++channel) {
    const std::span<const double> points = values.channel(channel).subspan(first, count);
    slice.data.insert(slice.data.end(), points.begin(), points.end());
  }
  return slice;
}

// How many of the first `times` equal those of `recording` from `start` on, before one differs.
int CountSameTimes(const Recording& recording, int64_t start, std::span<const double> times) {
  const int64_t most = std::min<int64_t>(std::ssize(times), recording.length() - start);
  int count = 0;
  while (count < most && recording.TimeAt(start + count) == times[count]) ++count;
  return count;
}

// Lays the `count` points of `values` from `first` on over those that are held from `start` on.
// Returns how many come before the first conflict, and fills gaps only if that is all of them.
absl::StatusOr<int> Overlay(Recording& recording, int64_t start, ValuesView values, int first,
                            int count, std::vector<PositionRange>* filled) {
  std::vector<double> held(count);
  int agreeing = count;
  int fill_start = count;
  int fill_end = 0;
  for (int channel = 0; channel < values.channels; ++channel) {
    recording.Read(channel, start, held);
    const std::span<const double> sent = values.channel(channel).subspan(first);
    for (int i = 0; i < agreeing; ++i) {
      if (SameValue(held[i], sent[i]) || (filled != nullptr && std::isnan(sent[i]))) continue;
      if (filled == nullptr || !std::isnan(held[i])) {
        agreeing = i;
      } else if (InRange(sent[i])) {
        fill_start = std::min(fill_start, i);
        fill_end = std::max(fill_end, i + 1);
      } else {
        return absl::InvalidArgumentError(
            About(recording, " ", OutOfRange(sent[i], start + i, channel, values.channels)));
      }
    }
  }
  if (agreeing < count || fill_start >= fill_end) return agreeing;
  recording.FillGaps(start + fill_start,
                     Slice(values, first + fill_start, fill_end - fill_start).view());
  filled->push_back({start + fill_start, start + fill_end});
  return count;
}

// Appends all but the first `known` points.
absl::Status AppendRest(Recording& recording, int known, ValuesView values,
                        std::span<const double> times) {
  if (known == 0) return recording.Append(values, times);
  const Values rest = Slice(values, known, values.length() - known);
  return recording.Append(rest.view(), times.empty() ? times : times.subspan(known));
}

}  // namespace

absl::Status PlaceAt(Recording& recording, int64_t start, ValuesView values,
                     std::span<const double> times, std::vector<PositionRange>* filled) {
  if (start == recording.length()) return recording.Append(values, times);
  if (start > recording.length()) {
    return absl::OutOfRangeError(About(recording, " has ", recording.length(),
                                       " points, so a piece cannot start at ", start));
  }
  const auto count_before = [&](int64_t position) {
    return static_cast<int>(std::clamp<int64_t>(position - start, 0, values.length()));
  };
  const auto conflict = [&](int64_t position) {
    return absl::AlreadyExistsError(About(recording, " already holds another point at position ",
                                          position, "; append from position ", recording.length(),
                                          ", or write it anew with replace"));
  };
  const int expired = count_before(recording.first());
  // New points that are sent to an expired position would be lost without a word.
  if (expired > 0 && !times.empty() && !(times[expired - 1] <= recording.expired_time())) {
    return conflict(start + expired - 1);
  }
  const int known = count_before(recording.length());
  const int64_t from = start + expired;
  const int same_times =
      times.empty() ? known - expired : CountSameTimes(recording, from, times.subspan(expired));
  WK_ASSIGN_OR_RETURN(const int same,
                      Overlay(recording, from, values, expired, same_times, filled));
  if (expired + same < known) return conflict(from + same);
  return AppendRest(recording, known, values, times);
}

absl::Status PlaceAtEnd(Recording& recording, ValuesView values, std::span<const double> times,
                        std::vector<PositionRange>* filled) {
  const Clock clock = recording.clock();
  int known = 0;
  while (known < std::ssize(times) && std::isfinite(times[known]) &&
         times[known] <= recording.last_time()) {
    if (times[known] <= recording.expired_time()) {
      ++known;
      continue;
    }
    const int64_t start = recording.FirstAtOrAfter(times[known]);
    const int run = CountSameTimes(recording, start, times.subspan(known));
    if (run == 0) {
      return absl::InvalidArgumentError(About(
          recording, " ends at ", SpellTime(recording.last_time(), clock),
          " and has no point at the earlier time ", SpellTime(times[known], clock),
          "; it only grows at its end, so append in time order, or write it anew with replace"));
    }
    WK_ASSIGN_OR_RETURN(const int same, Overlay(recording, start, values, known, run, filled));
    if (same < run) {
      return absl::AlreadyExistsError(
          About(recording, " already holds another point at the time ",
                SpellTime(times[known + same], clock), ", position ", start + same,
                "; append only later points, or write it anew with replace"));
    }
    known += run;
  }
  return AppendRest(recording, known, values, times);
}

absl::StatusOr<bool> SameContent(const Recording& a, const Recording& b, Job& job) {
  if (a.metadata() != b.metadata() || a.channels() != b.channels() || a.clock() != b.clock() ||
      a.first() != b.first() || a.length() != b.length()) {
    return false;
  }
  const int step = (1 << 16) / a.channels();
  for (int64_t start = a.first(); start < a.length(); start += step) {
    WK_RETURN_IF_ERROR(job.Poll());
    const int count = static_cast<int>(std::min<int64_t>(step, a.length() - start));
    if (!std::ranges::equal(a.Read(start, count).data, b.Read(start, count).data, SameValue) ||
        a.ReadTimes(start, count) != b.ReadTimes(start, count)) {
      return false;
    }
  }
  return true;
}

std::string SpellTime(double time, Clock clock) {
  if (clock != Clock::kUtc) return absl::StrFormat("%.16g", time);
  const absl::Duration microseconds = absl::Microseconds(std::round(time * 1e6));
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", absl::UnixEpoch() + microseconds,
                          absl::UTCTimeZone());
}

}  // namespace warpkin::core
