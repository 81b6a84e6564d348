#include "client/formats/parsers/line_times.h"

#include "client/base/errors.h"
#include "client/formats/cells/date_inference.h"
#include "client/formats/cells/times.h"

namespace warpkin::formats {

absl::Status LineTimes::Read(std::span<const std::string_view> texts, ParsedSeries& parsed) {
  const auto error = [&](std::string_view message) {
    return Invalid("{}: {}", file_.Place(parsed.origin.line), message);
  };
  DateReading reading{order_};
  if (!texts.empty() && IsOpenDate(texts[0])) {
    DateInference inference(order_);
    for (const std::string_view text : texts) inference.Add("", text);
    const absl::StatusOr<DateReading> decided = inference.Decide(file_.uses_steps());
    if (!decided.ok()) return error(std::string(decided.status().message()));
    reading = *decided;
    order_ = reading.order;
  }
  TimeReader times(file_.options, file_.recordings, reading, DecimalMark::kPoint);
  parsed.times.clear();
  for (const std::string_view text : texts) {
    const std::optional<double> time = times.Read(text);
    if (!time) return error(times.complaint());
    parsed.times.push_back(*time);
  }
  parsed.time_kind = times.kind();
  return absl::OkStatus();
}

}  // namespace warpkin::formats
