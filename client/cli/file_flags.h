#pragma once

#include "client/cli/console.h"
#include "client/cli/flags.h"
#include "client/formats/options.h"
#include "client/formats/summary.h"

namespace warpkin::cli {

// Adds the flags that say how to read a file. `options` must outlive the parse.
void AddFileFlags(Flags& flags, formats::FileOptions& options);

// Tells what reading changed or passed over, after the file's name.
void NoteWarnings(Console& console, const formats::FileSummary& summary);

}  // namespace warpkin::cli
