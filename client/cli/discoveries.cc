#include "client/cli/discoveries.h"

#include <utility>
#include <vector>

#include "client/base/text.h"
#include "client/cli/patterns.h"
#include "client/cli/render/chart.h"
#include "client/cli/render/replies.h"
#include "client/cli/shared_flags.h"
#include "client/cli/time_flags.h"
#include "fmt/core.h"

namespace warpkin::cli {

void AddItemLengthFlag(Flags& flags, DiscoveryOptions& options) {
  flags
      .Add("--length", &options.length,
           "For recordings: the points in a stretch (default: chosen from the data's period)")
      .Value("N");
}

void AddDiscoveryFlags(Flags& flags, DiscoveryOptions& options, const std::string& found) {
  flags.Add("-k", &options.k, "How many " + found + " (default 1)").Value("K");
  AddItemLengthFlag(flags, options);
  flags
      .Add("--spacing", &options.spacing,
           "How far apart stretches must start to count as different: points, or a percentage of "
           "the length; the default 100% lets none overlap")
      .Value("S");
  AddWhereFlag(flags, options.scope.filter);
  AddRangeFlags(flags, options.scope.times, options.scope.positions);
}

bool IsNarrowed(const ItemScope& scope) {
  return scope.filter.is_set() || scope.times.from || scope.times.to || scope.positions.from ||
         scope.positions.to;
}

ItemTable::ItemTable(const Client& client, const Coverage& coverage)
    : client_(client),
      coverage_(coverage),
      table_({{"", Table::kRight},
              {"id"},
              {"label"},
              {"start", Table::kRight},
              {"time"},
              {"distance", Table::kRight},
              {"shape"}}) {}

void ItemTable::Add(std::string role, std::string_view collection, const Match& item,
                    std::string distance) {
  ++rows_;
  table_.Add({std::move(role), item.id, item.label,
              coverage_.length > 0 ? std::to_string(item.start) : "",
              SpellTime(item.start_time, item.clock), std::move(distance),
              rows_ <= kMostShapes ? ShapeOf(collection, item) : ""});
}

// Empty if the item has gone since the search; the answer stands without the picture.
std::string ItemTable::ShapeOf(std::string_view collection, const Match& item) const {
  if (coverage_.length > 0)
    return ShapeAt(client_, collection, item.id, item.start, coverage_.length);
  const absl::StatusOr<std::vector<Series>> stored = client_.Get(collection, {item.id});
  return stored.ok() ? Shape(stored->front().values) : "";
}

std::string ItemTable::Render(std::string_view count) const {
  const std::string items =
      coverage_.length == 0
          ? Counted(coverage_.item_count, "series")
          : fmt::format("{} of {} points", Counted(coverage_.item_count, "stretch"),
                        FormatCount(coverage_.length));
  return fmt::format("{}{} among {}: {}\n{}", rows_ > 0 ? table_.Render() : "", count, items,
                     Describe(coverage_.settings), RenderFunnel(coverage_.report));
}

void WriteCoverage(Json& json, const Coverage& coverage) {
  json.Field("item_count", coverage.item_count);
  if (coverage.length > 0) {
    json.Field("length", coverage.length)
        .Field("length_suggested", coverage.length_suggested)
        .Field("spacing", coverage.spacing);
  }
  if (!coverage.note.empty()) json.Field("note", coverage.note);
  WriteStats(json, coverage.report);
  WriteSettings(json, coverage.settings);
}

void TellOfCoverage(Context& context, const Coverage& coverage) {
  if (coverage.note.empty()) return;
  context.Note(coverage.note + (coverage.length_suggested ? "; --length sets another" : ""));
}

}  // namespace warpkin::cli
