#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "client/cli/formats/parser.h"

// The rules for missing values, which are the same in every format. Each function counts what it
// changes in the job's summary.
namespace warpkin::cli {

// Stands for a missing point in Select.
inline constexpr size_t kNoPoint = SIZE_MAX;

// Rebuilds the stretch from the listed points. kNoPoint adds a missing one, with the time and line
// of the one before it.
void Select(Stretch& stretch, std::span<const size_t> points);

// Inserts a missing point for each --time-step that the times skip.
absl::Status FillSkippedSteps(Job& job, Stretch& stretch);

// The number of points at the end that are missing in every channel.
size_t PaddingOf(const Values& values);

// Keeps the first `length` points.
void Truncate(Stretch& stretch, size_t length);

// Applies --missing. Without it, a recording keeps its gaps and a series is refused.
absl::Status ResolveGaps(Job& job, Stretch& stretch);

}  // namespace warpkin::cli
