#pragma once

#include <optional>
#include <string>

#include "client/cli/console.h"
#include "client/cli/flags.h"
#include "client/formats/options.h"
#include "client/formats/summary.h"

namespace warpkin::cli {

// Reads a length of time: a duration such as 5min, or a plain number.
absl::Status ReadStep(const std::string& text, std::optional<formats::TimeStep>& step);

// Adds the flags that say how to read a file. `options` must outlive the parse.
void AddFileFlags(Flags& flags, formats::FileOptions& options);

// Tells what reading changed or passed over, after the file's name.
void NoteWarnings(Console& console, const formats::FileSummary& summary);

// Three of the flags of AddFileFlags, which a split of stored recordings takes too.
void AddTimeZoneFlag(Flags& flags, formats::FileOptions& options, std::string help);
void AddMissingFlag(Flags& flags, formats::FileOptions& options, std::string help);
void AddTimeStepFlag(Flags& flags, formats::FileOptions& options);

// The rule for windows of `size`. What the server does under it is taken out of `options`, so that
// a reader does not do it first.
SplitRule TakeSplitRule(const std::string& size, formats::FileOptions& options);

}  // namespace warpkin::cli
