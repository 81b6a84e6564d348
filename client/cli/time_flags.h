#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/base/json.h"
#include "client/cli/flags.h"
#include "warpkin/recording.h"

namespace warpkin::cli {

// Reads a date or a number into `end`. A date also sets `clock`.
Flag::Reader TimeInto(std::optional<double>& end, Clock& clock);

// --from and --to.
void AddTimeFlags(Flags& flags, TimeRange& times);

// Empty without a time.
std::string SpellTime(std::optional<double> time, Clock clock);

// Writes a value: ISO 8601 text for a date, or else the number.
void WriteTime(Json& json, double time, Clock clock);

// Adds that as a field, if there is a time.
void WriteTime(Json& json, std::string_view key, std::optional<double> time, Clock clock);

}  // namespace warpkin::cli
