#include "client/report/date_ticks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>

#include "absl/time/civil_time.h"
#include "absl/time/time.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

constexpr double kMinute = 60;
constexpr double kHour = 60 * kMinute;
constexpr double kDay = 24 * kHour;
constexpr double kMonth = 30.44 * kDay;
constexpr double kEarliest = -62'135'596'800;
constexpr double kLatest = 253'402'300'799;
constexpr double kLeastStep = 1e-6;

constexpr std::array<double, 19> kEvenSteps = {
    1,        2,           5,           15,           30,
    kMinute,  2 * kMinute, 5 * kMinute, 15 * kMinute, 30 * kMinute,
    kHour,    3 * kHour,   6 * kHour,   12 * kHour,   kDay,
    2 * kDay, 4 * kDay,    7 * kDay,    14 * kDay};

absl::Time Moment(double seconds) { return absl::FromUnixMicros(std::llround(seconds * 1e6)); }

std::string Spell(const std::string& format, double seconds) {
  return absl::FormatTime(format, Moment(seconds), absl::UTCTimeZone());
}

std::string TimeOfDayFormat(double step) {
  if (step >= kMinute) return "%H:%M";
  if (step >= 1) return "%H:%M:%S";
  return fmt::format("%H:%M:%E{}S", static_cast<int>(std::ceil(-std::log10(step) - 1e-9)));
}

std::vector<Tick> EvenTicks(double start, double end, double step) {
  std::vector<Tick> ticks;
  std::string last_date;
  const auto last = static_cast<int64_t>(std::floor(end / step));
  for (auto i = static_cast<int64_t>(std::ceil(start / step)); i <= last; ++i) {
    const double value = static_cast<double>(i) * step;
    const std::string date = Spell("%E4Y-%m-%d", value);
    std::string text = date == last_date ? "" : date;
    if (step < kDay) text += (text.empty() ? "" : " ") + Spell(TimeOfDayFormat(step), value);
    ticks.push_back({value, text});
    last_date = date;
  }
  return ticks;
}

std::vector<Tick> MonthTicks(double start, double end, int64_t months) {
  const absl::TimeZone utc = absl::UTCTimeZone();
  const absl::CivilMonth origin(0, 1);
  const int64_t before = (absl::ToCivilMonth(Moment(start), utc) - origin) / months * months;
  std::vector<Tick> ticks;
  for (absl::CivilMonth month = origin + before;; month += months) {
    const auto value = static_cast<double>(absl::ToUnixSeconds(absl::FromCivil(month, utc)));
    if (value > end) return ticks;
    if (value >= start) ticks.push_back({value, Spell(months < 12 ? "%E4Y-%m" : "%E4Y", value)});
  }
}

}  // namespace

std::vector<Tick> DateTicks(double start, double end, int most) {
  if (!(kEarliest <= start && end <= kLatest)) return {};
  const double rough = std::max((end - start) / most, kLeastStep);
  if (rough < 1) return EvenTicks(start, end, RoundStep(rough));
  const auto even = std::ranges::lower_bound(kEvenSteps, rough);
  if (even != kEvenSteps.end()) return EvenTicks(start, end, *even);
  for (const int months : {1, 2, 3, 6, 12}) {
    if (months * kMonth >= rough) return MonthTicks(start, end, months);
  }
  return MonthTicks(start, end, 12 * std::llround(RoundStep(rough / (12 * kMonth))));
}

}  // namespace warpkin::report
