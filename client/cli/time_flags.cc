#include "client/cli/time_flags.h"

#include "client/base/errors.h"
#include "client/formats/cells/cells.h"
#include "client/formats/cells/times.h"

namespace warpkin::cli {

Flag::Reader TimeInto(std::optional<double>& end, Clock& clock) {
  return [&end, &clock](const std::string& text) {
    end = formats::ParseNumber(text, formats::DecimalMark::kPoint);
    if (end) return absl::OkStatus();
    const std::optional<formats::Time> date = formats::ParseDate(text);
    if (!date) return Invalid("expected a number or a date like 2024-03-31T08:00, not '{}'", text);
    end = date->value;
    if (ClockOf(date->kind) == Clock::kUtc) clock = Clock::kUtc;
    return absl::OkStatus();
  };
}

void AddTimeFlags(Flags& flags, TimeRange& times) {
  flags
      .AddParsed("--from", TimeInto(times.from, times.clock),
                 "Only points at or after this date or number")
      .Value("TIME");
  flags
      .AddParsed("--to", TimeInto(times.to, times.clock),
                 "Only points at or before it; a bare date is 00:00 UTC")
      .Value("TIME");
}

std::string SpellTime(std::optional<double> time, Clock clock) {
  return time ? formats::FormatTime(*time, clock) : "";
}

void WriteTime(Json& json, double time, Clock clock) {
  if (clock == Clock::kUtc) {
    json.Value(formats::FormatTime(time, clock));
  } else {
    json.Value(time);
  }
}

void WriteTime(Json& json, std::string_view key, std::optional<double> time, Clock clock) {
  if (time) WriteTime(json.Key(key), *time, clock);
}

}  // namespace warpkin::cli
