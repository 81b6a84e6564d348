#include "client/cli/patterns.h"

#include <utility>

#include "client/cli/render/chart.h"
#include "client/cli/time_flags.h"

namespace warpkin::cli {

void PatternFlags::Declare(Flags& flags, Queries& queries, std::string id_help) {
  queries.DeclareStored(flags, "--id", std::move(id_help))
      .Value("ID")
      .NeedsEither("--start", "--start-time")
      .NeedsEither("--length", "--end-time");
  flags.Add("--start", &start_, "Where that range starts, from 0").Value("N").Needs("--id");
  flags.Add("--length", &length_, "Its number of points").Value("N").Needs("--id");
  flags
      .AddParsed("--start-time", TimeInto(times_.from, times_.clock),
                 "Or where it starts as a date or number")
      .Value("TIME")
      .Needs("--id")
      .Excludes("--start");
  flags
      .AddParsed("--end-time", TimeInto(times_.to, times_.clock),
                 "Or where it ends; a point at that time is part of it")
      .Value("TIME")
      .Needs("--id")
      .Excludes("--length");
  queries.DeclareOutside(flags);
}

Pattern PatternFlags::PatternOf(Query query) const {
  if (query.id.empty()) return {.values = std::move(query.values)};
  return {.id = std::move(query.id), .start = start_, .length = length_, .times = times_};
}

void AddRangeFlags(Flags& flags, TimeRange& times, PositionRange& positions) {
  AddTimeFlags(flags, times);
  flags.Add("--from-position", &positions.from, "Only points at or after this position").Value("N");
  flags.Add("--to-position", &positions.to, "Only points at or before this position").Value("N");
}

void AddSpacingFlag(Flags& flags, std::string& spacing) {
  flags
      .Add("--spacing", &spacing,
           "How far apart matches must start: points, or a percentage of the pattern's length; "
           "the default 100% lets none overlap")
      .Value("S");
}

std::string ShapeAt(const Client& client, std::string_view collection, std::string_view id,
                    int64_t start, int64_t length) {
  const absl::StatusOr<RecordingPiece> piece =
      client.ReadRecording(collection, id, {.start = start, .length = length});
  return piece.ok() ? Shape(piece->values) : "";
}

void WriteMatch(Json& json, const Match& match) {
  json.Field("id", match.id)
      .Field("label", match.label)
      .Field("start", match.start)
      .Field("end", match.end)
      .Field("distance", match.distance);
  WriteTime(json, "start_time", match.start_time, match.clock);
  WriteTime(json, "end_time", match.end_time, match.clock);
}

}  // namespace warpkin::cli
