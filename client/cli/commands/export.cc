#include "client/cli/command.h"
#include "client/cli/destination.h"
#include "client/cli/shared_flags.h"
#include "client/formats/writers/series_writer.h"

namespace warpkin::cli {
namespace {

class ExportCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, collection_);
    destination_.Declare(flags);
    AddWhereFlag(flags, filter_);
    flags.Example("Save a collection so that it imports to the same series",
                  "export guns -o guns.jsonl");
    flags.Example("Save one class for a spreadsheet", "export guns --where label=2 -o class2.csv");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const formats::WriteFormat format,
                        formats::ChooseWriteFormat(destination_.path, destination_.format));
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const Collection collection, client.GetCollection(collection_));
    formats::Outline outline{.recordings = collection.kind == CollectionKind::kRecordings,
                             .channel_names = collection.settings.channel_names};
    std::vector<SeriesInfo> recordings;
    if (outline.recordings || format != formats::WriteFormat::kJsonLines) {
      WK_RETURN_IF_ERROR(client.List(collection_, filter_, [&](const SeriesInfo& info) {
        if (info.first_position == info.length) return absl::OkStatus();  // All of it has expired.
        outline.Add(info);
        if (outline.recordings) recordings.push_back(info);
        return absl::OkStatus();
      }));
    }

    WK_ASSIGN_OR_RETURN(formats::SeriesWriter writer,
                        formats::SeriesWriter::Open(destination_.path, format, outline));
    int64_t count = std::ssize(recordings);
    int64_t points = 0;
    const auto save = [&](const auto& item) {
      points += item.values.length();
      context.Progress("exporting points", points, filter_.is_set() ? 0 : collection.point_count);
      return writer.Add(item);
    };
    for (const SeriesInfo& recording : recordings) {
      // A live recording may have lost its listed start by now, so it is saved as it then stands.
      const bool expires = collection.settings.retention || recording.first_position > 0;
      const ReadOptions range = expires ? ReadOptions() : ReadOptions{.length = recording.length};
      WK_RETURN_IF_ERROR(client.ReadRecording(collection_, recording.id, range, save));
    }
    if (!outline.recordings) {
      WK_RETURN_IF_ERROR(client.Scan(collection_, filter_, [&](const Series& series) {
        ++count;
        return save(series);
      }));
    }
    WK_RETURN_IF_ERROR(writer.Commit());
    if (!writer.Losses().empty()) context.Note(writer.Losses() + "; .jsonl keeps everything");
    destination_.PrintSaved(context, count, outline.recordings ? "recording" : "series");
    return absl::OkStatus();
  }

 private:
  std::string collection_;
  Destination destination_;
  Filter filter_;
};

}  // namespace

std::unique_ptr<Command> MakeExport() { return std::make_unique<ExportCommand>(); }

}  // namespace warpkin::cli
