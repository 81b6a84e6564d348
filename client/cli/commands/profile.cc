#include <cmath>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

#include "client/base/errors.h"
#include "client/base/json.h"
#include "client/base/output_file.h"
#include "client/cli/command.h"
#include "client/cli/patterns.h"
#include "client/cli/plot.h"
#include "client/cli/profile_summary.h"
#include "client/cli/queries.h"
#include "client/cli/render/replies.h"
#include "client/cli/shared_flags.h"
#include "client/cli/time_flags.h"
#include "client/report/profile_picture.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

void Write(Json& json, const Profile& part) {
  json.Field("id", part.id).Field("start", part.start).Field("distances", part.distances);
  if (part.clock != Clock::kNone) {
    json.Array("times");
    for (const double time : part.times) WriteTime(json, time, part.clock);
    json.EndArray();
  }
  WriteStats(json, part.report);
  WriteSettings(json, part.settings);
}

// A gap's distance is an empty cell.
std::string CsvRows(const Profile& part, bool with_header) {
  const bool timed = part.clock != Clock::kNone;
  std::string rows;
  if (with_header) rows = timed ? "start,time,distance\n" : "start,distance\n";
  const auto out = std::back_inserter(rows);
  for (int64_t i = 0; i < std::ssize(part.distances); ++i) {
    fmt::format_to(out, "{},", part.start + i);
    if (timed) fmt::format_to(out, "{},", SpellTime(part.times[i], part.clock));
    if (!std::isnan(part.distances[i])) fmt::format_to(out, "{}", part.distances[i]);
    rows += '\n';
  }
  return rows;
}

class ProfileCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    flags.Add("RECORDING", &options_.id,
              "The recording to measure; by default the pattern's, or the only one");
    patterns_.Declare(flags, queries_, "A range of a stored recording as the pattern");
    AddRangeFlags(flags, options_.times, options_.positions);
    const auto read_path = [this](const std::string& path) {
      csv_path_ = path;
      return path.ends_with(".csv") ? absl::OkStatus() : Invalid("expected a name ending in .csv");
    };
    flags.AddParsed("-o,--output", read_path, "Save the distance at every start").Value("FILE.csv");
    flags.Add("--summary", &summary_only_, "With --json, print the summary and not the distances");
    plot_.Declare(flags, "Draw the distances");
    AddComparisonFlags(flags, options_.comparison);
    queries_.DeclareReading(flags);
    flags.Example("Which limit finds every heartbeat?", "profile ecg --query beat.txt");
    flags.Example("The distances in March, as a file and a picture",
                  "profile plant boiler --query dip.txt --from 2024-03-01 --to 2024-04-01 "
                  "-o march.csv --plot march.svg");
  }

  absl::Status Run(Context& context) override {
    WK_RETURN_IF_ERROR(queries_.Require());
    WK_ASSIGN_OR_RETURN(const std::vector<NamedQuery> named, queries_.ReadAll(context, 2));
    if (named.size() != 1) return Invalid("a profile needs exactly one pattern");
    const Pattern pattern = patterns_.PatternOf(named[0].query);
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    std::unique_ptr<OutputFile> csv;
    if (!csv_path_.empty()) {
      WK_ASSIGN_OR_RETURN(csv, OutputFile::Open(csv_path_));
    }
    const bool summarizes = summary_only_ || !context.json();
    ProfileSummary summary;
    report::ProfilePicture picture;
    Json json;
    uint64_t done = 0;
    const auto take = [&](const Profile& part) {
      if (csv) WK_RETURN_IF_ERROR(csv->Write(CsvRows(part, done == 0)));
      if (plot_.wanted()) picture.Add(part);
      done += part.distances.size();
      if (summarizes) {
        summary.Add(part);
        context.Progress("measuring", done, done + part.remaining);
      } else {
        Write(json.Reset(), part);
        context.Print(json.Finish());
      }
      return absl::OkStatus();
    };
    WK_RETURN_IF_ERROR(client.DistanceProfile(name_, pattern, options_, take));
    if (csv) WK_RETURN_IF_ERROR(csv->Commit());
    if (summarizes) {
      summary.Write(json);
      context.PrintEither(json, summary.Render());
    }
    plot_.Offer(named[0], picture);
    return plot_.Save(context, [](const NamedQuery&, const report::ProfilePicture& whole) {
      return absl::StatusOr<std::string>(whole.ToSvg());
    });
  }

 private:
  std::string name_;
  Queries queries_;
  PatternFlags patterns_;
  ProfileOptions options_;
  std::string csv_path_;
  bool summary_only_ = false;
  Plot<report::ProfilePicture> plot_;
};

}  // namespace

std::unique_ptr<Command> MakeProfile() { return std::make_unique<ProfileCommand>(); }

}  // namespace warpkin::cli
