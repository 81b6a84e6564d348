#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "client/base/errors.h"
#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/appender.h"
#include "client/cli/command.h"
#include "client/cli/file_flags.h"
#include "client/cli/render/replies.h"
#include "client/cli/render/written.h"
#include "client/cli/retention_flags.h"
#include "client/cli/shared_flags.h"
#include "client/formats/files.h"

namespace warpkin::cli {
namespace {

// A series this many times longer than its collection's length was probably meant to be split.
constexpr int64_t kNotedSqueeze = 5;
constexpr int64_t kRefusedSqueeze = 100;

void WriteSummary(Json& json, const formats::FileSummary& file) {
  json.Object()
      .Field("file", file.name)
      .Field("format", file.format)
      .Field("layout", file.layout)
      .Field("columns", file.columns)
      .Field("series", file.series)
      .Field("points", file.points)
      .Field("shortest", file.shortest)
      .Field("longest", file.longest)
      .Field("channels", file.channels);
  json.Object("labels");
  for (const auto& [label, count] : file.labels) json.Entry(label, count);
  json.EndObject()
      .Field("padding", file.padding)
      .Field("interpolated", file.interpolated)
      .Field("skipped", file.skipped)
      .Field("gaps", file.gaps)
      .Field("repeated_times", file.repeated_times)
      .Field("reordered", file.reordered)
      .Field("uneven", file.uneven)
      .Field("warnings", Warnings(file))
      .EndObject();
}

std::string Render(const formats::FileSummary& file) {
  return fmt::format("{}\n  {}\n", Printable(file.name), absl::StrJoin(Describe(file), "\n  "));
}

template <class Item>
absl::Status Drain(const Source<Item>& source) {
  while (true) {
    WK_ASSIGN_OR_RETURN(const std::optional<Item> item, source());
    if (!item) return absl::OkStatus();
  }
}

class ImportCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, collection_);
    flags
        .Add("FILE", &paths_,
             "CSV, TSV, .npy, JSON Lines, UCR text, .ts, .tsf or ARFF, also packed; - is standard "
             "input")
        .Required();
    flags.Add("--dry-run", &dry_run_, "Only read the files and say how; needs no server");
    flags.Add("--replace", &write_.replace,
              "Replace what is stored under the same id with other content");
    flags.Add("--id", &id_, "The id of a file's only series or recording")
        .Value("ID")
        .Excludes("--id-prefix");
    flags
        .Add("--split", &split_,
             "Make a series of each window: a duration such as 1d, 6h or 1w, or a number of points")
        .Value("SIZE")
        .Excludes("--recording")
        .Excludes("--append");
    AddSettingsFlags(flags, write_.settings);
    flags.Group("Recordings");
    flags.Add("--recording", &recording_, "Store long recordings, which may have gaps, for 'find'");
    flags.Add("--append", &append_, "Add the points to the end of the recordings with the same ids")
        .Excludes("--replace");
    flags
        .Add("--start", &continuation_.start,
             "The position to append at, so that a second try adds no point twice")
        .Value("N")
        .Needs("--append");
    flags
        .Add("--token", &continuation_.token,
             "A name for this append alone, so that a second try with it adds no point twice")
        .Value("TEXT")
        .Needs("--append");
    AddRetentionFlags(flags, write_.settings.retention);
    AddFileFlags(flags, file_);
    flags.Example("Import a set of the UCR archive", "import guns GunPoint_TRAIN.tsv --window 3%");
    flags.Example("See how a table would be read", "import prices stocks.csv --dry-run");
    flags.Example(
        "Name its columns yourself",
        "import pumps log.csv --id-column pump --value-columns flow,rpm --tag-columns site");
    flags.Example("Make a series of each day",
                  "import days meter.csv --split 1d --time-zone Europe/Berlin");
    flags.Example("Start a recording", "import ecg monday.csv --recording --id bed4");
    flags.Example("Continue it", "import ecg tuesday.csv --append --id bed4");
  }

  absl::Status Run(Context& context) override {
    write_.create = true;
    file_.append = append_;
    if (split_) rule_ = TakeSplitRule(*split_, file_);
    return recording_ || append_ || split_ ? Import<RecordingPiece>(context)
                                           : Import<Series>(context);
  }

 private:
  // Prints nothing until all is stored.
  template <class Item>
  absl::Status Import(Context& context) {
    formats::Files<Item> files(paths_, file_);
    const Source<Item> source = [&] { return Next(context, files); };
    WK_RETURN_IF_ERROR(dry_run_ ? Drain(source) : Store(context, source));
    json_.Field("dry_run", dry_run_).Array("files");
    for (const formats::FileSummary& file : files.finished()) {
      WriteSummary(json_, file);
      if (!context.json()) context.Print(Render(file));
      NoteWarnings(context, file);
    }
    json_.EndArray();
    context.PrintEither(json_, dry_run_ ? "dry run: nothing was imported\n" : outcome_);
    return absl::OkStatus();
  }

  template <class Item>
  absl::StatusOr<std::optional<Item>> Next(Context& context, formats::Files<Item>& files) {
    WK_ASSIGN_OR_RETURN(std::optional<Item> item, files.Next());
    if (!item) return item;
    if (!id_.empty() && files.current().series > 1) {
      return Invalid("--id names one series, but {} holds more; see --id-prefix",
                     files.current().name);
    }
    if (!id_.empty()) item->id = id_;
    if constexpr (std::same_as<Item, Series>) WK_RETURN_IF_ERROR(RefuseSqueeze(*item));
    longest_ = std::max(longest_, item->values.length());
    points_ += item->values.length();
    const double fraction = files.fraction_read();
    const double expected = fraction > 0 ? static_cast<double>(points_) / fraction : 0;
    context.Progress("importing points", points_, static_cast<uint64_t>(expected));
    return item;
  }

  absl::Status RefuseSqueeze(const Series& series) const {
    const int64_t length = write_.settings.length;
    if (length == 0 || series.values.length() < kRefusedSqueeze * length) return absl::OkStatus();
    return Invalid(
        "--length {0} would squeeze the {1} points of {2} into one series of {0}. To cut them into "
        "windows, give --split {0} or --split 1d. To squeeze them, 'create' the collection with "
        "--length {0} and import without it",
        length, FormatCount(series.values.length()), Quoted(series.id));
  }

  absl::Status Store(Context& context, const Source<Series>& source) {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const WriteResult result, client.Write(collection_, source, write_));
    outcome_ = DescribeWrite(json_, result);
    const int length = result.collection.settings.length;
    if (result.resampled > 0 && longest_ >= kNotedSqueeze * length) {
      context.Note(fmt::format(
          "series of up to {} points are squeezed into {} to be compared; to cut them into windows "
          "instead, import them with --split {} or --split 1d",
          FormatCount(longest_), FormatCount(length), length));
    }
    return absl::OkStatus();
  }

  absl::Status Store(Context& context, const Source<RecordingPiece>& source) {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    if (split_) {
      WK_ASSIGN_OR_RETURN(const SplitResult result,
                          client.Split(collection_, source, rule_, write_));
      outcome_ = DescribeSplit(json_, context, result);
      return absl::OkStatus();
    }
    continuation_.ids_given = !id_.empty();
    WK_ASSIGN_OR_RETURN(
        const AppendResult result,
        append_ ? ContinueRecordings(client, collection_, source, write_.settings, continuation_)
                : WriteWhole(client, source));
    outcome_ = DescribeOutcome(json_, result.collection, result.created,
                               {{"added", result.added},
                                {"extended", result.extended},
                                {"replaced", result.replaced},
                                {"unchanged", result.unchanged}});
    json_.Field("points", result.points).Field("repeated", result.repeated);
    if (result.repeated)
      outcome_ += "  an earlier try with this token stored these points; none was added now\n";
    return absl::OkStatus();
  }

  absl::StatusOr<AppendResult> WriteWhole(const Client& client,
                                          const Source<RecordingPiece>& source) const {
    std::set<std::string> begun;
    const auto next = [&]() -> absl::StatusOr<std::optional<RecordingPiece>> {
      WK_ASSIGN_OR_RETURN(std::optional<RecordingPiece> piece, source());
      if (piece && piece->start == 0 && begun.insert(piece->id).second) {
        piece->start.reset();  // That makes it a whole recording, which extends no stored one.
      }
      return piece;
    };
    absl::StatusOr<AppendResult> result = client.Append(collection_, next, write_);
    if (!absl::IsAlreadyExists(result.status())) return result;
    return absl::AlreadyExistsError(std::string(result.status().message()) +
                                    " (--append or --replace)");
  }

  std::string collection_;
  std::vector<std::string> paths_;
  formats::FileOptions file_;
  WriteOptions write_;
  std::string id_;
  bool dry_run_ = false;
  bool recording_ = false;
  bool append_ = false;
  Continuation continuation_;
  std::optional<std::string> split_;
  SplitRule rule_;

  int64_t points_ = 0;
  int64_t longest_ = 0;
  Json json_;
  std::string outcome_;
};

}  // namespace

std::unique_ptr<Command> MakeImport() { return std::make_unique<ImportCommand>(); }

}  // namespace warpkin::cli
