#include "client/formats/cells/date_inference.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/time/civil_time.h"
#include "client/base/errors.h"
#include "client/formats/cells/cells.h"

namespace warpkin::formats {
namespace {

constexpr int kOutOfOrder = 4;

absl::CivilDay DayOf(std::string_view date, const DateReading& reading) {
  const double seconds = ParseDate(date, reading).value_or(Time()).value;
  return absl::CivilDay(1970, 1, 1) + static_cast<int64_t>(std::floor(seconds / kSecondsPerDay));
}

bool HasShortYear(std::string_view date) {
  return std::ranges::any_of(kDateOrders, [date](DateOrder order) {
    return DayOf(date, {order, 1950}) != DayOf(date, {order, 2350});
  });
}

// Such as Nov-23 or 23-Nov.
bool IsNamedMonthAndNumber(std::string_view date) {
  const auto digits = std::ranges::count_if(date, IsDigit);
  return digits == 2 && std::ranges::count_if(date, absl::ascii_isalpha) >= 3;
}

std::string_view FlagWord(DateOrder order) {
  if (order == DateOrder::kYearFirst) return "ymd";
  return order == DateOrder::kDayFirst ? "dmy" : "mdy";
}

// The first of some years of two digits, if the last of them lies between 1950 and 2049.
int FirstYear(int first_digits, int last_digits) {
  const int last = 1950 + (last_digits + 50) % 100;
  return last - (last_digits - first_digits + 100) % 100;
}

}  // namespace

bool IsOpenDate(std::string_view text) {
  return ParseDateInAnyOrder(text) && (!ParseDate(text) || HasShortYear(text));
}

// One reading, and what it makes of the file.
struct DateInference::Candidate {
  DateReading reading;
  std::vector<absl::CivilDay> days;  // One for each of `dates_`.
  bool rises = true;                 // In every series.
  bool falls = true;
  int64_t longest_step = 0;  // In days.
  bool usual_century = true;

  // The lower, the more plausible.
  int rank() const {
    // Any two years of two digits rise, if they may lie a century apart.
    constexpr int kLongestStep = 70 * 366;
    if (!usual_century && longest_step > kLongestStep) return kOutOfOrder;
    if (rises) return usual_century ? 0 : 1;
    if (falls) return usual_century ? 2 : 3;
    return kOutOfOrder;
  }
};

DateInference::DateInference(std::optional<DateOrder> given)
    : orders_(kDateOrders.begin(), kDateOrders.end()) {
  if (given) orders_ = {*given};
}

void DateInference::Add(const std::string& series, std::string_view text) {
  std::string date(DatePart(text));
  auto found = places_.find(date);
  if (found == places_.end()) {
    const auto misfits = [&date](DateOrder order) { return !ParseDate(date, {order}); };
    // The reader will report a date that fits no order that is left, with its place.
    if (std::ranges::all_of(orders_, misfits)) return;
    std::erase_if(orders_, misfits);
    short_years_ = short_years_ || HasShortYear(date);
    found = places_.emplace(date, dates_.size()).first;
    dates_.push_back(std::move(date));
  }
  std::vector<size_t>& places = series_[series];
  if (places.empty() || places.back() != found->second) places.push_back(found->second);
}

absl::StatusOr<DateReading> DateInference::Decide(bool exact) const {
  if (dates_.empty() || settled()) return DateReading{orders_[0]};
  if (AreDaysWithoutYear()) {
    return absl::FailedPreconditionError(Quoted(dates_[0]) + " and the dates after it lack a year");
  }
  std::vector<Candidate> best = Candidates();
  const int rank = std::ranges::min(best, {}, &Candidate::rank).rank();
  std::erase_if(best, [rank](const Candidate& one) { return one.rank() != rank; });
  const bool in_order = rank != kOutOfOrder;
  // Of the centuries that are left for an order, the first is the more likely.
  const auto order_of = [](const Candidate& one) { return one.reading.order; };
  best.erase(std::ranges::unique(best, {}, order_of).begin(), best.end());
  best.erase(std::ranges::unique(best, {}, &Candidate::days).begin(), best.end());
  if (best.size() == 1 || (in_order && !exact)) {
    return std::ranges::min(best, {}, &Candidate::longest_step).reading;
  }
  std::string flags;
  for (const Candidate& one : best) {
    const std::string first = absl::FormatCivilTime(one.days[0]);
    flags += fmt::format("{}--date-order {} for {}", flags.empty() ? "" : ", or ",
                         FlagWord(*one.reading.order), first);
  }
  return Invalid("the dates from {} on can be read in more than one way; give {}",
                 Quoted(dates_[0]), flags);
}

std::vector<DateInference::Candidate> DateInference::Candidates() const {
  std::vector<Candidate> candidates;
  for (const DateOrder order : orders_) {
    const std::vector<int> first_years = FirstYears(order);
    for (const int first_year : first_years) {
      candidates.push_back(Judge({order, first_year}));
      candidates.back().usual_century = first_year == first_years[0];
    }
  }
  return candidates;
}

DateInference::Candidate DateInference::Judge(DateReading reading) const {
  Candidate candidate{reading};
  for (const std::string& date : dates_) candidate.days.push_back(DayOf(date, reading));
  for (const auto& [id, places] : series_) {
    for (size_t i = 1; i < places.size(); ++i) {
      const int64_t step = candidate.days[places[i]] - candidate.days[places[i - 1]];
      candidate.rises = candidate.rises && step >= 0;
      candidate.falls = candidate.falls && step <= 0;
      candidate.longest_step = std::max(candidate.longest_step, std::abs(step));
    }
  }
  return candidate;
}

// The years usually begin after the longest run of years that the file lacks. They may also begin
// with its first or its last date.
std::vector<int> DateInference::FirstYears(DateOrder order) const {
  if (!short_years_) return {DateReading().first_year};
  const auto digits_of = [order](const std::string& date) {
    return static_cast<int>(DayOf(date, {order}).year() % 100);
  };
  std::set<int> years;
  for (const std::string& date : dates_) years.insert(digits_of(date));
  const auto before = [&years](int digits) {
    const auto found = years.find(digits);
    return *std::prev(found == years.begin() ? years.end() : found);
  };
  const int after_gap = std::ranges::max(
      years, {}, [&before](int digits) { return (digits - before(digits) + 99) % 100; });
  std::vector<int> first_years;
  for (const int digits : {after_gap, digits_of(dates_.front()), digits_of(dates_.back())}) {
    first_years.push_back(FirstYear(digits, before(digits)));
  }
  return first_years;
}

// Nov-29, Nov-30, Dec-01 are days. As months of years they would step by a year and then not.
bool DateInference::AreDaysWithoutYear() const {
  if (!std::ranges::all_of(dates_, IsNamedMonthAndNumber)) return false;
  const auto month = [this](size_t place) { return DayOf(dates_[place], {}).month(); };
  const auto may_be_day = [](const std::string& date) {
    const auto number = DayOf(date, {}).year() % 100;
    return number >= 1 && number <= 31;
  };
  bool same_month = false;
  bool other_month = false;
  for (const auto& [id, places] : series_) {
    for (size_t i = 1; i < places.size(); ++i) {
      const bool same = month(places[i]) == month(places[i - 1]);
      same_month = same_month || same;
      other_month = other_month || !same;
    }
  }
  return same_month && other_month && std::ranges::all_of(dates_, may_be_day);
}

}  // namespace warpkin::formats
