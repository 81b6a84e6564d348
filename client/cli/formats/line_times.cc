#include "client/cli/formats/line_times.h"

#include "client/cli/errors.h"
#include "client/cli/formats/date_survey.h"
#include "client/cli/formats/times.h"

namespace warpkin::cli {

absl::Status LineTimes::Read(std::span<const std::string_view> texts, Stretch& stretch) {
  const auto error = [&](std::string_view message) {
    return Invalid("{}: {}", job_.Place(stretch.origin.line), message);
  };
  DateReading reading{order_};
  if (!texts.empty() && IsOpenDate(texts[0])) {
    DateSurvey survey(order_);
    for (const std::string_view text : texts) survey.Add("", text);
    const absl::StatusOr<DateReading> decided = survey.Decide(job_.uses_steps());
    if (!decided.ok()) return error(std::string(decided.status().message()));
    reading = *decided;
    order_ = reading.order;
  }
  TimeReader times(job_.options, job_.recordings, reading, DecimalMark::kPoint);
  stretch.times.clear();
  for (const std::string_view text : texts) {
    const std::optional<double> time = times.Read(text);
    if (!time) return error(times.complaint());
    stretch.times.push_back(*time);
  }
  stretch.time_kind = times.kind();
  return absl::OkStatus();
}

}  // namespace warpkin::cli
