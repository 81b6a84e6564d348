#pragma once

#include <cstdint>
#include <string>

#include "client/base/json.h"
#include "client/cli/flags.h"
#include "client/cli/queries.h"
#include "warpkin/recording.h"

namespace warpkin::cli {

// The flags that make queries into patterns: --id names a recording, and the others a range of it.
class PatternFlags {
 public:
  // Declares --id, --query and --values for `queries` too.
  void Declare(Flags& flags, Queries& queries, std::string id_help);

  Pattern PatternOf(Query query) const;

 private:
  int64_t start_ = 0;
  int64_t length_ = 0;
  TimeRange times_;
};

// --from, --to, --from-position and --to-position.
void AddRangeFlags(Flags& flags, TimeRange& times, PositionRange& positions);

void AddSpacingFlag(Flags& flags, std::string& spacing);

// Adds the fields of a match to an open object.
void WriteMatch(Json& json, const Match& match);

}  // namespace warpkin::cli
