#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "client/base/errors.h"
#include "client/base/json.h"
#include "client/base/text.h"
#include "client/base/values.h"
#include "client/cli/command.h"
#include "client/cli/render/chart.h"
#include "client/cli/render/replies.h"
#include "client/cli/render/table.h"
#include "client/cli/shared_flags.h"
#include "client/cli/time_flags.h"
#include "fmt/format.h"

namespace warpkin::cli {
namespace {

// Takes a Series or a RecordingPiece.
template <typename Item>
void WriteItem(Json& json, const Item& item) {
  json.Field("id", item.id).Field("label", item.label);
  WriteTags(json, item.tags);
  if (!item.values.channel_names.empty()) json.Field("channel_names", item.values.channel_names);
  WriteValues(json, item.values);
}

template <typename Item>
Table FactsOf(const Item& item) {
  Table table = Table::OfFacts();
  table.Add({"id", item.id});
  if (!item.label.empty()) table.Add({"label", item.label});
  if (!item.tags.empty()) table.Add({"tags", Describe(item.tags)});
  AddChannelNames(table, item.values.channel_names);
  return table;
}

// The values are spelled as --values reads them.
std::string Render(const Series& series) {
  Table table = FactsOf(series);
  table.Add({"length", FormatCount(series.values.length())});
  std::string values;
  for (int i = 0; i < series.values.channels; ++i) {
    const std::span<const double> channel = series.values.channel(i);
    table.Add({i == 0 ? "shape" : "", Sparkline(channel, 64)});
    values += fmt::format("{}{}", i == 0 ? "" : ":", fmt::join(channel, ","));
  }
  table.Add({"values", values});
  return table.Render();
}

void Write(Json& json, const RecordingPiece& piece) {
  WriteItem(json, piece);
  json.Field("start", piece.start);
  if (piece.times.empty()) return;
  json.Array("times");
  for (const double time : piece.times) WriteTime(json, time, piece.clock);
  json.EndArray();
}

// A line a point: its position, its time if any, and each channel's value.
std::string Render(const RecordingPiece& piece) {
  std::string text;
  for (int64_t i = 0; i < piece.values.length(); ++i) {
    text += fmt::format("{:10}", piece.start.value_or(0) + i);
    if (!piece.times.empty()) text += "  " + SpellTime(piece.times[i], piece.clock);
    for (int channel = 0; channel < piece.values.channels; ++channel) {
      const double value = piece.values.channel(channel)[i];
      text += std::isnan(value) ? fmt::format("  {:>12}", "gap") : fmt::format("  {:12}", value);
    }
    text += '\n';
  }
  return text;
}

class GetCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    flags.Add("ID", &ids_, "The series or recordings to show").Required();
    flags.Add("--start", &range_.start, "For recordings: the first position, from 0").Value("N");
    flags.Add("--length", &range_.length, "For recordings: how many points (default: all)")
        .Value("N");
    AddTimeFlags(flags, range_.times);
    flags.Example("A series, as it was written", "get faces FaceAll_TRAIN:0");
    flags.Example("An hour of a recording",
                  "get plant boiler --from 2024-03-31T08:00 --to 2024-03-31T09:00");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    WK_ASSIGN_OR_RETURN(const Collection collection, client.GetCollection(name_));
    if (collection.kind == CollectionKind::kSeries) return GetSeries(context, client);
    for (const std::string& id : ids_) WK_RETURN_IF_ERROR(GetRecording(context, client, id));
    return absl::OkStatus();
  }

 private:
  absl::Status GetSeries(Context& context, const Client& client) const {
    if (range_.start > 0 || range_.length || range_.times.from || range_.times.to) {
      return Invalid("--start, --length, --from and --to are for recordings, and '{}' holds series",
                     name_);
    }
    WK_ASSIGN_OR_RETURN(const std::vector<Series> all, client.Get(name_, ids_));
    Json json;
    for (const Series& series : all) {
      if (context.json()) {
        WriteItem(json.Reset(), series);
        context.Print(json.Finish());
      } else {
        context.Print((&series == all.data() ? "" : "\n") + Render(series));
      }
    }
    return absl::OkStatus();
  }

  absl::Status GetRecording(Context& context, const Client& client, const std::string& id) const {
    Json json;
    bool first = true;
    return client.ReadRecording(name_, id, range_, [&](const RecordingPiece& piece) {
      if (context.json()) {
        Write(json.Reset(), piece);
        context.Print(json.Finish());
      } else {
        if (first) context.Print(FactsOf(piece).Render());
        first = false;
        context.Print(Render(piece));
      }
      return absl::OkStatus();
    });
  }

  std::string name_;
  std::vector<std::string> ids_;
  ReadOptions range_;
};

}  // namespace

std::unique_ptr<Command> MakeGet() { return std::make_unique<GetCommand>(); }

}  // namespace warpkin::cli
