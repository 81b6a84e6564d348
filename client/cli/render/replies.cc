#include "client/cli/render/replies.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_join.h"
#include "client/base/text.h"
#include "client/cli/choices.h"
#include "client/cli/render/chart.h"
#include "client/cli/render/table.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

double Share(uint64_t part, uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

void WriteComparison(Json& json, const Comparison& comparison) {
  json.Field("measure", comparison.measure);
  if (!comparison.window.empty()) json.Field("window", comparison.window);
  for (const ParameterField& field : kParameterFields) {
    const std::optional<double> value = comparison.*field.member;
    if (value) json.Field(field.name, *value);
  }
}

void AddChannelNames(Table& facts, const std::vector<std::string>& names) {
  if (!names.empty()) facts.Add({"channels", absl::StrJoin(names, ", ")});
}

void WriteSettings(Json& json, const Settings& settings, const std::optional<Snn>& snn) {
  WriteComparison(json.Object("settings"), settings.comparison);
  if (settings.normalize) json.Field("normalize", WordFor(kNormalizeChoices, *settings.normalize));
  if (settings.lengths) json.Field("lengths", WordFor(kLengthsChoices, *settings.lengths));
  if (settings.length > 0) json.Field("length", settings.length);
  if (settings.channels > 0) json.Field("channels", settings.channels);
  if (!settings.channel_names.empty()) json.Field("channel_names", settings.channel_names);
  const Retention retention = settings.retention.value_or(Retention());
  if (retention.points > 0) json.Field("keep_points", retention.points);
  if (retention.time > 0) json.Field("keep_time", retention.time);
  if (retention.seconds > 0) json.Field("keep_seconds", retention.seconds);
  if (snn) json.Field("snn", snn->s).Field("snn_kind", WordFor(kSnnKindChoices, snn->kind));
  json.EndObject();
}

void WriteStats(Json& json, const Report& report) {
  json.Object("stats").Field("candidates", report.candidates).Array("stages");
  for (const Report::Stage& stage : report.stages) {
    json.Object().Field("name", stage.name).Field("pruned", stage.pruned).EndObject();
  }
  json.EndArray()
      .Field("completed", report.completed)
      .Field("cells_computed", report.cells_computed)
      .Field("cells_full", report.cells_full)
      .Field("seconds", report.seconds)
      .EndObject();
}

void WriteTrial(Json& json, const Trial& trial) {
  json.Field("labelled_count", trial.labelled_count)
      .Field("class_count", trial.class_count)
      .Field("query_count", trial.query_count)
      .Field("sampled", trial.sampled);
  if (trial.sampled) json.Field("seed", trial.seed);
}

void WriteGraph(Json& json, const Graph& graph) {
  WriteComparison(json.Field("s", graph.s), graph.comparison);
  json.Field("memory_bytes", graph.memory_bytes);
}

void WriteCollection(Json& json, const Collection& collection) {
  json.Field("name", collection.name)
      .Field("kind", WordFor(kCollectionKindChoices, collection.kind))
      .Field("series_count", collection.series_count)
      .Field("point_count", collection.point_count)
      .Field("memory_bytes", collection.memory_bytes);
  if (collection.kind == CollectionKind::kRecordings) {
    json.Field("expired_point_count", collection.expired_point_count);
  }
  WriteSettings(json, collection.settings);
  json.Array("graphs");
  for (const Graph& graph : collection.graphs) {
    WriteGraph(json.Object(), graph);
    json.EndObject();
  }
  json.EndArray().Field("query_count", collection.query_count);
  WriteStats(json, collection.totals);
}

std::string RenderFunnel(const Report& report) {
  if (report.candidates == 0) return "  no candidates\n";
  Table table(
      {{"stage"}, {"pruned", Table::kRight}, {"left", Table::kRight}, {"", Table::kRight}, {""}});
  uint64_t left = report.candidates;
  const auto add = [&](const std::string& name, const std::string& pruned) {
    const double share = Share(left, report.candidates);
    table.Add({name, pruned, FormatCount(left), FormatShare(share), Bar(share, 30)});
  };
  add("candidates", "");
  for (const Report::Stage& stage : report.stages) {
    left -= stage.pruned;
    add(stage.name, FormatCount(stage.pruned));
  }
  return table.Render(2) +
         fmt::format(
             "  {} finished; {} of the matrix cells computed; {} in the server\n",
             Counted(report.completed, "exact distance"),
             FormatShare(Share(report.cells_computed, std::max<uint64_t>(report.cells_full, 1))),
             FormatSeconds(report.seconds));
}

}  // namespace warpkin::cli
