#include "core/split/naming.h"

#include <cmath>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/split/rule.h"

namespace warpkin::core {
namespace {

using TagsByKey = std::map<std::string, TagValue>;

// Adds the tags of a window with a date, and returns its name: its start, as exact as need be.
std::string DescribeDate(absl::TimeZone zone, const WindowPlace& place, TagsByKey& tags) {
  constexpr double kMicroseconds = 1e6;
  const absl::Time start = absl::FromUnixMicros(std::llround(place.time * kMicroseconds));
  const absl::CivilSecond clock = absl::ToCivilSecond(start, zone);
  std::string date = absl::FormatTime("%E4Y-%m-%d", start, zone);
  tags["date"] = date;
  tags["year"] = static_cast<double>(clock.year());
  tags["month"] = static_cast<double>(clock.month());
  tags["weekday"] = absl::FormatTime("%A", start, zone);
  const bool starts_the_day = start == absl::FromCivil(absl::CivilDay(clock), zone);
  if (starts_the_day && std::fmod(place.duration, kSecondsPerDay) == 0) return date;

  tags["hour"] = static_cast<double>(clock.hour());
  const bool whole_minutes = std::fmod(place.time, 60) == 0 && std::fmod(place.duration, 60) == 0;
  const std::string format = absl::StrCat(whole_minutes ? "T%H:%M" : "T%H:%M:%E*S",
                                          zone == absl::UTCTimeZone() ? "" : "%Ez");
  return date + absl::FormatTime(format, start, zone);
}

}  // namespace

Metadata NameWindow(const Metadata& source, Clock clock, absl::TimeZone zone,
                    const WindowPlace& place) {
  TagsByKey tags = {{"source", source.id}};
  if (clock != Clock::kNone) tags["time"] = place.time;
  if (clock != Clock::kUtc) tags["start"] = TagValue::Whole(place.position);
  const std::string name =
      clock == Clock::kUtc ? DescribeDate(zone, place, tags) : absl::StrCat(place.position);
  for (const auto& [key, value] : source.tags) {
    std::string free_key = key;
    while (tags.contains(free_key)) free_key.insert(0, "source_");
    tags.emplace(std::move(free_key), value);
  }
  return {.id = source.id + "/" + name, .label = source.label, .tags = {tags.begin(), tags.end()}};
}

}  // namespace warpkin::core
