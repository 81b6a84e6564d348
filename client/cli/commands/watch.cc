#include "warpkin/watch.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "client/base/describe.h"
#include "client/base/errors.h"
#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/patterns.h"
#include "client/cli/queries.h"
#include "client/cli/shared_flags.h"
#include "client/cli/time_flags.h"
#include "client/cli/watch_keeper.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

std::string Line(const std::string& query, const Match& match) {
  const std::string label = match.label.empty() ? "" : fmt::format(" ({})", match.label);
  const std::string time = match.start_time ? "  " + SpellTime(match.start_time, match.clock) : "";
  return Printable(fmt::format("{}  in {}{}  start {}{}  distance {}", query, match.id, label,
                               match.start, time, FormatReal(match.distance))) +
         "\n";
}

class WatchCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    patterns_.Declare(flags, queries_,
                      "A range of a stored recording, which is left out of its matches");
    flags.Add("--max-distance", &options_.max_distance, "Report matches within this (required)")
        .Value("D");
    AddSpacingFlag(flags, options_.spacing);
    flags.Add("--from-start", &options_.from_start,
              "Without a saved cursor, begin at the first points and not at the present end");
    flags.Add("--cursor", &cursor_path_, "Resume from this file if it exists, and keep it current")
        .Value("FILE");
    flags.Add("--skip-expired", &options_.skip_expired,
              "Go on if points expire before the watch reaches them");
    AddWhereFlag(flags, options_.filter);
    AddPruningFlags(flags, options_.pruning);
    AddComparisonFlags(flags, options_.comparison);
    queries_.DeclareReading(flags);
    flags.Example("Be told of each such beat from now on, until Ctrl-C",
                  "watch ecg --query beat.txt --max-distance 4");
    flags.Example(
        "Feed a program, and miss nothing between runs",
        "watch plant --query faults.csv --max-distance 2.5 --cursor faults.cursor --json");
  }

  absl::Status Run(Context& context) override {
    WK_RETURN_IF_ERROR(queries_.Require());
    WK_ASSIGN_OR_RETURN(std::vector<NamedQuery> queries, queries_.ReadAll(context));
    std::vector<Pattern> patterns;
    for (NamedQuery& named : queries) {
      names_.push_back(std::move(named.name));
      patterns.push_back(patterns_.PatternOf(std::move(named.query)));
    }
    WK_ASSIGN_OR_RETURN(WatchCursor cursor, ReadCursor(cursor_path_));
    WatchKeeper keeper(cursor, cursor_path_);
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    absl::Status status =
        client.Watch(name_, patterns, options_, cursor, Sinks(context, keeper), keeper.stop());
    status.Update(keeper.Save());
    return status;
  }

 private:
  WatchSinks Sinks(Context& context, WatchKeeper& keeper) {
    const auto note = [&context](const std::string& text) {
      context.Note(text);
      return absl::OkStatus();
    };
    const auto begun = [this, &keeper, note](const Settings& settings) {
      WK_RETURN_IF_ERROR(keeper.Save());
      return note(fmt::format("watching {} for {} ({})", name_, Counted(names_.size(), "pattern"),
                              Describe(settings)));
    };
    const auto skipped = [note](const SkippedStretches& lost) {
      return note(fmt::format("skipped starts {} to {} of {}, whose points had expired", lost.start,
                              lost.end - 1, Quoted(lost.id)));
    };
    return {.match = [this, &context](const WatchMatch& match) { return Print(context, match); },
            .skipped = skipped,
            .begun = begun,
            .lost =
                [note](const absl::Status& why) {
                  return note("reconnecting: " + std::string(why.message()));
                }};
  }

  absl::Status Print(Context& context, const WatchMatch& match) {
    const std::string& query = names_.at(match.query);
    if (context.json()) {
      WriteMatch(json_.Reset().Field("query", query), match);
      context.Print(json_.Finish());
    } else {
      context.Print(Line(query, match));
    }
    return context.Flush();
  }

  std::string name_;
  Queries queries_;
  PatternFlags patterns_;
  WatchOptions options_;
  std::string cursor_path_;
  std::vector<std::string> names_;  // Of the patterns.
  Json json_;
};

}  // namespace

std::unique_ptr<Command> MakeWatch() { return std::make_unique<WatchCommand>(); }

}  // namespace warpkin::cli
