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
#include "client/cli/shared_flags.h"
#include "client/formats/files.h"

namespace warpkin::cli {
namespace {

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
    AddFileFlags(flags, file_);
    flags.Example("Import a set of the UCR archive", "import guns GunPoint_TRAIN.tsv --window 3%");
    flags.Example("See how a table would be read", "import prices stocks.csv --dry-run");
    flags.Example(
        "Name its columns yourself",
        "import pumps log.csv --id-column pump --value-columns flow,rpm --tag-columns site");
    flags.Example("Start a recording", "import ecg monday.csv --recording --id bed4");
    flags.Example("Continue it", "import ecg tuesday.csv --append --id bed4");
  }

  absl::Status Run(Context& context) override {
    write_.create = true;
    file_.append = append_;
    return recording_ || append_ ? Import<RecordingPiece>(context) : Import<Series>(context);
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
    points_ += item->values.length();
    const double fraction = files.fraction_read();
    const double expected = fraction > 0 ? static_cast<double>(points_) / fraction : 0;
    context.Progress("importing points", points_, static_cast<uint64_t>(expected));
    return item;
  }

  absl::Status Store(Context& context, const Source<Series>& source) {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const WriteResult result, client.Write(collection_, source, write_));
    DescribeOutcome(result.collection, result.created,
                    {{"added", result.added},
                     {"replaced", result.replaced},
                     {"unchanged", result.unchanged},
                     {"resampled", result.resampled}});
    return absl::OkStatus();
  }

  absl::Status Store(Context& context, const Source<RecordingPiece>& source) {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    continuation_.ids_given = !id_.empty();
    WK_ASSIGN_OR_RETURN(
        const AppendResult result,
        append_ ? ContinueRecordings(client, collection_, source, write_.settings, continuation_)
                : WriteWhole(client, source));
    DescribeOutcome(result.collection, result.created,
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

  void DescribeOutcome(const Collection& collection, bool created,
                       const std::vector<std::pair<const char*, int64_t>>& counts) {
    WriteCollection(json_, collection);
    json_.Field("created", created);
    std::vector<std::string> changes;
    for (const auto& [name, count] : counts) {
      json_.Field(name, count);
      if (count > 0) changes.push_back(FormatCount(count) + " " + name);
    }
    outcome_ =
        fmt::format("{}{}: {}\n  holds {} with {}; {}\n", created ? "created " : "",
                    Printable(collection.name), absl::StrJoin(changes, ", "), Contents(collection),
                    Counted(collection.point_count, "point"), Describe(collection.settings));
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

  int64_t points_ = 0;
  Json json_;
  std::string outcome_;
};

}  // namespace

std::unique_ptr<Command> MakeImport() { return std::make_unique<ImportCommand>(); }

}  // namespace warpkin::cli
