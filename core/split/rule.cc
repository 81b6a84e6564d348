#include "core/split/rule.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

// A Monday and the first day of a year, at which a window of every duration starts.
constexpr absl::CivilSecond kOrigin(2001, 1, 1);

absl::StatusOr<absl::TimeZone> ParseZone(const std::string& text) {
  constexpr size_t kLongestName = 64;
  absl::TimeZone zone;
  if (text.empty()) return zone;
  if (text[0] == '+' || text[0] == '-') {
    absl::Time midnight;
    if (absl::ParseTime("%Ez", text, &midnight, nullptr)) {
      return absl::FixedTimeZone(static_cast<int>(-absl::ToUnixSeconds(midnight)));
    }
  }
  // The library would open any path, and take "localtime" for the server's own zone.
  const auto in_a_name = [](char c) {
    return absl::ascii_isalnum(c) || c == '/' || c == '_' || c == '-' || c == '+';
  };
  if (text.size() <= kLongestName && text != "localtime" && absl::ascii_isalpha(text[0]) &&
      std::ranges::all_of(text, in_a_name) && absl::LoadTimeZone(text, &zone)) {
    return zone;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("the server knows no time zone ", Quoted(text),
                   "; give a name such as Europe/Berlin, or an offset such as +01:00"));
}

// Windows of several hours or days start at the same times on the clock, whatever the season.
// Shorter ones all last equally long, so an hour that the clocks repeat makes windows of its own.
bool FollowsTheClock(double seconds) {
  constexpr double kHour = 3'600;
  return seconds > kHour && std::fmod(seconds, 1) == 0 &&
         (std::fmod(kSecondsPerDay, seconds) == 0 || std::fmod(seconds, kSecondsPerDay) == 0);
}

double TimeOf(absl::CivilSecond clock, absl::TimeZone zone) {
  return static_cast<double>(absl::ToUnixSeconds(absl::FromCivil(clock, zone)));
}

}  // namespace

absl::StatusOr<SplitRule> SplitRule::Parse(std::string_view size, const std::string& zone) {
  constexpr int64_t kMostUnits = 1'000'000;
  const std::map<std::string, double> seconds_in = {{"", 0},
                                                    {"ms", 1e-3},
                                                    {"s", 1},
                                                    {"min", 60},
                                                    {"h", 3'600},
                                                    {"d", kSecondsPerDay},
                                                    {"w", 7 * kSecondsPerDay}};
  int64_t count = 0;
  const char* const end = size.data() + size.size();
  const char* const digits_end = std::from_chars(size.data(), end, count).ptr;
  const auto unit = seconds_in.find(absl::AsciiStrToLower(std::string(digits_end, end)));
  if (unit == seconds_in.end() || count < 1 || count > kMostUnits) {
    return absl::InvalidArgumentError(
        absl::StrCat("a window is a number of points such as 96, or a whole number of ms, s, min, "
                     "h, d or w such as 1d; found ",
                     Quoted(size)));
  }
  SplitRule rule{.points = unit->first.empty() ? count : 0,
                 .seconds = static_cast<double>(count) * unit->second};
  WK_ASSIGN_OR_RETURN(rule.zone, ParseZone(zone));
  return rule;
}

int64_t SplitRule::WindowAt(double time) const {
  // The estimate ignores changes of the clocks, which move it by a window or so.
  auto window = static_cast<int64_t>(std::floor((time - TimeOf(kOrigin, zone)) / seconds));
  while (StartOf(window) > time) --window;
  while (StartOf(window + 1) <= time) ++window;
  return window;
}

double SplitRule::StartOf(int64_t window) const {
  const double since_origin = static_cast<double>(window) * seconds;
  if (!FollowsTheClock(seconds)) return TimeOf(kOrigin, zone) + since_origin;
  return TimeOf(kOrigin + static_cast<int64_t>(since_origin), zone);
}

}  // namespace warpkin::core
