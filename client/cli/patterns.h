#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "client/base/json.h"
#include "client/cli/flags.h"
#include "client/cli/queries.h"
#include "warpkin/client.h"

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

// A table draws no more than these, since each takes a call.
inline constexpr int kMostShapes = 300;

// A sparkline. Empty if the recording has gone since the search; the answer stands without it.
std::string ShapeAt(const Client& client, std::string_view collection, std::string_view id,
                    int64_t start, int64_t length);

// Adds the fields of a match to an open object.
void WriteMatch(Json& json, const Match& match);

}  // namespace warpkin::cli
