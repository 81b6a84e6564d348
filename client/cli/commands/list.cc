#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/render/replies.h"
#include "client/cli/render/table.h"
#include "client/cli/shared_flags.h"
#include "client/cli/time_flags.h"

namespace warpkin::cli {
namespace {

absl::Status ListCollections(Context& context, const Client& client) {
  WK_ASSIGN_OR_RETURN(const std::vector<Collection> collections, client.ListCollections());
  Json json;
  Table table({{"name"}, {"holds", Table::kRight}, {"memory", Table::kRight}, {"settings"}});
  for (const Collection& collection : collections) {
    if (context.json()) {
      WriteCollection(json.Reset(), collection);
      context.Print(json.Finish());
    } else {
      table.Add({collection.name, Contents(collection), FormatBytes(collection.memory_bytes),
                 Describe(collection.settings)});
    }
  }
  context.Print(table.Render());
  if (collections.empty() && !context.json())
    context.Note("No collections yet; 'import' makes one.");
  return absl::OkStatus();
}

void Write(Json& json, const SeriesInfo& series) {
  json.Field("id", series.id).Field("label", series.label);
  WriteTags(json, series.tags);
  json.Field("length", series.length).Field("channels", series.channels);
  json.Field("first_position", series.first_position);
  WriteTime(json, "first_time", series.first_time, series.clock);
  WriteTime(json, "last_time", series.last_time, series.clock);
}

class ListCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("NAME", &name_, "The collection whose series to list");
    AddWhereFlag(flags, filter_).Needs("NAME");
    flags.Add("--limit", &limit_, "Stop after this many").Value("N").Needs("NAME");
    flags.Example("The collections", "list");
    flags.Example("Some series of one", "list faces --where 'label in (1, 2)' --limit 20");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    if (!name_) return ListCollections(context, client);
    Json json;
    Table table({{"id"},
                 {"label"},
                 {"length", Table::kRight},
                 {"expired", Table::kRight},
                 {"from"},
                 {"to"},
                 {"tags"}});
    const auto take = [&](const SeriesInfo& series) {
      if (context.json()) {
        Write(json.Reset(), series);
        context.Print(json.Finish());
      } else {
        table.Add({series.id, series.label, FormatCount(series.length),
                   series.first_position > 0 ? FormatCount(series.first_position) : "",
                   SpellTime(series.first_time, series.clock),
                   SpellTime(series.last_time, series.clock), Describe(series.tags)});
      }
      return absl::OkStatus();
    };
    WK_RETURN_IF_ERROR(client.List(*name_, filter_, take, limit_));
    const std::string text = table.Render();
    context.Print(text);
    if (text.empty() && !context.json())
      context.Note(filter_.is_set() ? "Nothing matches." : "Nothing to list.");
    return absl::OkStatus();
  }

 private:
  std::optional<std::string> name_;
  Filter filter_;
  std::optional<int64_t> limit_;
};

}  // namespace

std::unique_ptr<Command> MakeList() { return std::make_unique<ListCommand>(); }

}  // namespace warpkin::cli
