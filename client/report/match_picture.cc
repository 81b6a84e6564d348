#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "client/base/values.h"
#include "client/report/pictures.h"
#include "client/report/recording_figures.h"
#include "client/report/trace.h"
#include "common/status_macros.h"
#include "fmt/core.h"

namespace warpkin::report {

absl::StatusOr<std::string> DrawMatches(const Client& client, std::string_view collection,
                                        const Pattern& pattern, const Matches& found) {
  Values values = pattern.values;
  if (!pattern.id.empty()) {
    WK_ASSIGN_OR_RETURN(RecordingPiece piece,
                        client.ReadRecording(collection, pattern.id,
                                             {.start = pattern.start, .length = pattern.length}));
    values = std::move(piece.values);
  }
  const std::span<const double> first_channel = ChannelAs(values, found.settings.channel_names, 0);
  if (found.matches.empty()) {
    return ToSvg(
        Draw({.title = fmt::format("No match in {}", collection),
              .x = {.label = "position", .whole = true},
              .y = {.label = ChannelTitle({{}, values.channels, found.settings.channel_names}, 0)},
              .curves = {{"pattern", TraceOf(first_channel)}}}));
  }
  Marks marks{"match", "matches", found.settings};
  for (const Match& match : found.matches) marks.all.push_back({&match, marks.all.size()});
  WK_ASSIGN_OR_RETURN(std::vector<Figure> panels, DrawOverviews(client, collection, marks));
  std::vector<Figure> close_ups;
  for (size_t rank = 0; rank < std::min(found.matches.size(), kMostCloseUps); ++rank) {
    WK_ASSIGN_OR_RETURN(const LineChart chart, CloseUp(client, collection, marks, marks.all[rank],
                                                       {"pattern", first_channel}));
    close_ups.push_back(Draw(chart));
  }
  panels.push_back(Grid(close_ups, kCloseUpColumns));
  return ToSvg(Grid(panels, 1));
}

}  // namespace warpkin::report
