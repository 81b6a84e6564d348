#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "client/formats/parser.h"

// The rules for missing values, which are the same in every format. Each function counts what it
// changes in the file's summary.
namespace warpkin::formats {

// Stands for a missing point in Select.
inline constexpr size_t kNoPoint = SIZE_MAX;

// Rebuilds the series from the listed points. kNoPoint adds a missing one, with the time and line
// of the one before it.
void Select(ParsedSeries& parsed, std::span<const size_t> points);

// Inserts a missing point for each --time-step that the times skip.
absl::Status FillSkippedSteps(FileContext& file, ParsedSeries& parsed);

// The number of points at the end that are missing in every channel.
size_t PaddingOf(const Values& values);

// Keeps the first `length` points.
void Truncate(ParsedSeries& parsed, size_t length);

// Applies --missing. Without it, a recording keeps its gaps and a series is refused.
absl::Status ResolveGaps(FileContext& file, ParsedSeries& parsed);

}  // namespace warpkin::formats
