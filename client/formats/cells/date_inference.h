#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/cells/dates.h"
#include "client/formats/options.h"

namespace warpkin::formats {

// Whether the text is a date that leaves its order or its century open, as 01/02/24 does.
bool IsOpenDate(std::string_view text);

// Works out from all dates of a file how to read those that are open. Of the readings that fit
// every date, it takes the one that leaves each series in order.
class DateInference {
 public:
  // `given` is the order that a flag has settled.
  explicit DateInference(std::optional<DateOrder> given);

  // Takes the times in the file's order. Text that is no date is passed over.
  void Add(const std::string& series, std::string_view text);

  // Whether further dates cannot change the decision.
  bool settled() const { return orders_.size() == 1 && !short_years_ && !dates_.empty(); }

  // Refuses if several readings remain. Without `exact`, only the order of the points matters, so
  // any reading that leaves them in order serves. FAILED_PRECONDITION if the dates lack a year.
  absl::StatusOr<DateReading> Decide(bool exact) const;

 private:
  struct Candidate;

  std::vector<Candidate> Candidates() const;
  Candidate Judge(DateReading reading) const;
  std::vector<int> FirstYears(DateOrder order) const;
  bool AreDaysWithoutYear() const;

  std::vector<DateOrder> orders_;  // Those that fit all dates so far.
  bool short_years_ = false;
  std::vector<std::string> dates_;                  // Each spelling once.
  std::unordered_map<std::string, size_t> places_;  // In `dates_`.
  // Each series' dates as such places, without immediate repeats.
  std::unordered_map<std::string, std::vector<size_t>> series_;
};

}  // namespace warpkin::formats
