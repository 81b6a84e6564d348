#include "server/api/encode.h"

#include <utility>

#include "server/api/parameter_fields.h"

namespace warpkin::server {
namespace {

template <class Message>
void EncodeMetadata(const core::Metadata& metadata, Message& wire) {
  wire.set_id(metadata.id);
  wire.set_label(metadata.label);
  for (const auto& [key, value] : metadata.tags) Encode(value, (*wire.mutable_tags())[key]);
}

}  // namespace

void Encode(const core::TagValue& value, v1::TagValue& wire) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    wire.set_text(*text);
  } else if (const auto* integer = std::get_if<int64_t>(&value)) {
    wire.set_integer(*integer);
  } else {
    wire.set_number(std::get<double>(value));
  }
}

void Encode(const core::Comparison& comparison, v1::Comparison& wire) {
  const core::Measure& measure = comparison.measure;
  wire.set_measure(measure.name());
  if (measure.takes_window()) wire.set_window(comparison.window.ToString());
  for (const auto* field : ParameterFields()) {
    const core::Parameter* parameter = measure.FindParameter(field->name());
    if (parameter == nullptr) continue;
    v1::Comparison::GetReflection()->SetDouble(&wire, field, comparison.ValueOf(*parameter));
  }
  wire.set_description(Describe(comparison));
}

void Encode(const core::Measure& measure, v1::Measure& wire) {
  wire.set_name(measure.name());
  wire.set_description(std::string(measure.traits().description));
  wire.set_takes_window(measure.takes_window());
  for (const core::Parameter& parameter : measure.parameters()) {
    v1::Measure::Parameter& out = *wire.add_parameters();
    out.set_name(std::string(parameter.name));
    out.set_description(std::string(parameter.description));
    out.set_default_value(parameter.default_value);
    out.set_default_needs_z(parameter.default_needs_z);
    out.set_min(parameter.min);
    out.set_max(parameter.max);
  }
}

void Encode(const core::Settings& settings, CollectionKind kind, const core::Comparison& comparison,
            v1::Settings& wire) {
  Encode(comparison, *wire.mutable_comparison());
  wire.set_normalize(EncodeEnum<v1::Normalize>(settings.normalize));
  wire.set_channels(settings.channels);
  EncodeChannelNames(settings, wire);
  if (kind == CollectionKind::kSeries) {
    wire.set_lengths(EncodeEnum<v1::Lengths>(settings.lengths));
    if (settings.lengths == core::Lengths::kResample) wire.set_length(settings.length);
  }
  if (const core::Retention& retention = settings.retention; retention != core::Retention()) {
    v1::Retention& kept = *wire.mutable_retention();
    kept.set_points(retention.points);
    kept.set_time(retention.seconds ? 0 : retention.time);
    kept.set_seconds(retention.seconds ? retention.time : 0);
  }
  wire.set_description(Describe(wire));
}

void Encode(const db::View& view, const core::Comparison& comparison, v1::Settings& wire) {
  Encode(view.settings(), view.kind(), comparison, wire);
}

void Encode(const core::GraphInfo& graph, v1::Graph& wire) {
  Encode(graph.comparison, *wire.mutable_comparison());
  wire.set_s(static_cast<int>(graph.s));
  wire.set_memory_bytes(graph.memory_bytes);
  if (!graph.building) return;
  wire.mutable_building()->set_phase("graph");
  wire.mutable_building()->set_done(graph.done);
  wire.mutable_building()->set_total(graph.total);
}

void Encode(const db::CollectionInfo& collection, v1::Collection& wire) {
  const core::Settings& settings = collection.settings;
  wire.set_name(collection.name);
  wire.set_kind(EncodeEnum<v1::CollectionKind>(collection.kind));
  Encode(settings, collection.kind, settings.comparison, *wire.mutable_settings());
  wire.set_series_count(static_cast<int64_t>(collection.size));
  wire.set_point_count(collection.points);
  wire.set_expired_point_count(collection.expired_points);
  wire.set_memory_bytes(collection.memory_bytes);
  for (const core::GraphInfo& graph : collection.graphs) Encode(graph, *wire.add_graphs());
  wire.set_query_count(collection.totals.queries);
  Encode(collection.totals.stats, collection.totals.seconds, *wire.mutable_totals());
}

void Encode(const db::NodeStatus& node, v1::Node& wire) {
  wire.set_address(node.address);
  wire.set_shard(node.shard.ToString());
  wire.set_live(node.report.ok());
  if (!node.report.ok()) return wire.set_trouble(std::string(node.report.status().message()));
  const db::NodeReport& report = *node.report;
  wire.set_trouble(std::string(report.lag.trouble.message()));
  wire.set_lag_seconds(report.lag.seconds);
  wire.set_lagging_collections(report.lag.collections);
  wire.set_memory_bytes(report.memory_bytes);
  wire.set_memory_budget_bytes(report.memory_budget_bytes);
}

void Encode(const core::Series& series, v1::Series& wire) {
  EncodeMetadata(series, wire);
  wire.mutable_values()->Add(series.values.data.begin(), series.values.data.end());
  wire.set_channels(series.values.channels);
}

void Encode(const db::ItemInfo& item, v1::SeriesInfo& wire) {
  EncodeMetadata(*item.metadata, wire);
  wire.set_first_position(item.first);
  wire.set_length(item.length);
  wire.set_channels(item.channels);
  wire.set_clock(EncodeEnum<v1::Clock>(item.clock));
  if (item.clock == core::Clock::kNone || item.length == item.first) return;
  wire.set_first_time(item.first_time);
  wire.set_last_time(item.last_time);
}

void Encode(db::Neighbor found, v1::Neighbor& wire) {
  wire.set_id(std::move(found.id));
  wire.set_label(std::move(found.label));
  wire.set_distance(found.distance);
  wire.set_shared(static_cast<int>(found.shared));
  wire.set_primary_distance(found.primary_distance);
}

void Encode(const core::Snn& snn, v1::Snn& wire) {
  wire.set_s(static_cast<int>(snn.s));
  wire.set_kind(EncodeEnum<v1::SnnKind>(snn.kind));
}

void Encode(const core::SearchStats& stats, double seconds, v1::Report& wire) {
  wire.set_candidates(stats.candidates);
  for (size_t i = 0; i < stats.pruned.size(); ++i) {
    v1::Report::Stage& stage = *wire.add_stages();
    stage.set_name(core::kStageNames[i]);
    stage.set_pruned(stats.pruned[i]);
  }
  wire.set_completed(stats.completed);
  wire.set_cells_computed(stats.cells_computed);
  wire.set_cells_full(stats.cells_full);
  wire.set_seconds(seconds);
}

void Encode(std::span<const core::PointPair> steps, v1::Path& wire) {
  for (const core::PointPair& step : steps) {
    wire.add_a(step.a);
    wire.add_b(step.b);
  }
}

void Encode(const db::Matches::Recording& recording, const db::Matches::Match& match, int length,
            v1::Match& wire) {
  wire.set_id(recording.id);
  wire.set_label(recording.label);
  wire.set_start(match.start);
  wire.set_end(match.start + length);
  wire.set_distance(match.distance);
  wire.set_clock(EncodeEnum<v1::Clock>(recording.clock));
  if (recording.clock == core::Clock::kNone) return;
  wire.set_start_time(match.start_time);
  wire.set_end_time(match.end_time);
}

void AddRow(const core::SearchStats& stats, double seconds, v1::ReportColumns& wire) {
  if (wire.stage_names().empty()) {
    for (const char* name : core::kStageNames) wire.add_stage_names(name);
  }
  wire.add_candidates(stats.candidates);
  for (const uint64_t pruned : stats.pruned) wire.add_pruned(pruned);
  wire.add_completed(stats.completed);
  wire.add_cells_computed(stats.cells_computed);
  wire.add_cells_full(stats.cells_full);
  wire.add_seconds(seconds);
}

}  // namespace warpkin::server
