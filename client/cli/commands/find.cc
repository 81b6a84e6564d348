#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "client/base/json.h"
#include "client/base/text.h"
#include "client/base/values.h"
#include "client/cli/command.h"
#include "client/cli/patterns.h"
#include "client/cli/plot.h"
#include "client/cli/queries.h"
#include "client/cli/render/chart.h"
#include "client/cli/render/replies.h"
#include "client/cli/render/table.h"
#include "client/cli/render/totals.h"
#include "client/cli/shared_flags.h"
#include "client/cli/time_flags.h"
#include "client/report/pictures.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

void Write(Json& json, const std::string& query, const Matches& found) {
  json.Field("query", query).Array("matches");
  for (const Match& match : found.matches) {
    WriteMatch(json.Object(), match);
    json.EndObject();
  }
  json.EndArray().Field("spacing", found.spacing).Field("crowded_out", found.crowded_out);
  if (!found.note.empty()) json.Field("note", found.note);
  WriteStats(json, found.report);
  WriteSettings(json, found.settings);
}

class FindCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    patterns_.Declare(flags, queries_,
                      "A range of a stored recording, which is left out of its matches");
    AddLimitFlags(flags, options_.k, options_.max_distance, "matches");
    AddSpacingFlag(flags, options_.spacing);
    AddWhereFlag(flags, options_.filter);
    AddRangeFlags(flags, options_.times, options_.positions);
    plot_.Declare(flags, "Draw the first query's matches in their recordings");
    AddPruningFlags(flags, options_.pruning);
    AddComparisonFlags(flags, options_.comparison);
    queries_.DeclareReading(flags);
    flags.Example("The ten best places for a pattern", "find ecg --query beat.txt -k 10");
    flags.Example("Every occurrence, even where they overlap (profile helps to choose the limit)",
                  "find ecg --query beat.txt --max-distance 4 --spacing 25%");
    flags.Example(
        "Where else did this happen in March?",
        "find plant --id boiler --start-time 2024-01-09T06:00 --end-time 2024-01-09T11:00 -k 5 "
        "--from 2024-03-01 --to 2024-04-01");
  }

  absl::Status Run(Context& context) override {
    WK_RETURN_IF_ERROR(queries_.Require());
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    if (plot_.wanted() || !context.json()) queries_.KeepValues();
    const auto next = [this]() -> absl::StatusOr<std::optional<Pattern>> {
      WK_ASSIGN_OR_RETURN(std::optional<Query> query, queries_.Next());
      if (!query) return std::nullopt;
      return patterns_.PatternOf(*std::move(query));
    };
    Json json;
    std::vector<std::pair<NamedQuery, Matches>> answers;
    uint64_t crowded_out = 0;
    const auto take = [&](const Matches& found) {
      crowded_out += found.crowded_out;
      NamedQuery named = queries_.Answered(context);
      plot_.Offer(named, found);
      if (context.json()) {
        Write(json.Reset(), named.name, found);
        context.Print(json.Finish());
      } else {
        answers.emplace_back(std::move(named), found);
      }
      return absl::OkStatus();
    };
    WK_RETURN_IF_ERROR(client.FindBatch(name_, next, options_, take));
    queries_.Warn(context);
    if (!context.json()) context.Print(Render(client, answers));
    if (crowded_out > 0) {
      context.Note(
          fmt::format("the spacing kept out {} within the limit; --spacing 25% keeps out none",
                      Counted(crowded_out, "distinct occurrence")));
    }
    return plot_.Save(context, [&](const NamedQuery& named, const Matches& found) {
      const Pattern pattern{named.query.values, named.query.id, found.pattern_start,
                            found.pattern_length};
      return report::DrawMatches(client, name_, pattern, found);
    });
  }

 private:
  std::string Render(const Client& client,
                     std::span<const std::pair<NamedQuery, Matches>> answers) const {
    Table table({{"", Table::kRight},
                 {"id"},
                 {"label"},
                 {"start", Table::kRight},
                 {"time"},
                 {"distance", Table::kRight},
                 {"shape"}});
    Totals totals;
    int64_t shapes = 0;
    for (const auto& [named, found] : answers) {
      totals.Add(found);
      const bool stored = !named.query.id.empty();
      table.Add({"query", named.name, named.label,
                 stored ? std::to_string(found.pattern_start) : "", "", "",
                 stored
                     ? ShapeAt(client, name_, named.name, found.pattern_start, found.pattern_length)
                     : Shape(named.query.values, found.settings.channel_names)});
      size_t rank = 0;
      for (const Match& match : found.matches) {
        ++rank;
        table.Add({FormatCount(rank), match.id, match.label, std::to_string(match.start),
                   SpellTime(match.start_time, match.clock), FormatReal(match.distance),
                   ++shapes <= kMostShapes
                       ? ShapeAt(client, name_, match.id, match.start, match.end - match.start)
                       : ""});
      }
      if (rank == 0) table.Add({"", "(no match)", "", "", "", "", found.note});
      table.Add({});
    }
    return table.Render() + totals.Render();
  }

  std::string name_;
  Queries queries_;
  PatternFlags patterns_;
  FindOptions options_;
  Plot<Matches> plot_;
};

}  // namespace

std::unique_ptr<Command> MakeFind() { return std::make_unique<FindCommand>(); }

}  // namespace warpkin::cli
