#include "client/cpp/src/convert.h"

#include <algorithm>

namespace warpkin {
namespace {

void Encode(const TagValue& value, v1::TagValue& wire) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    wire.set_text(*text);
  } else if (const auto* integer = std::get_if<int64_t>(&value)) {
    wire.set_integer(*integer);
  } else {
    wire.set_number(std::get<double>(value));
  }
}

TagValue DecodeTagValue(const v1::TagValue& wire) {
  if (wire.has_text()) return wire.text();
  if (wire.has_integer()) return wire.integer();
  return wire.number();
}

const google::protobuf::FieldDescriptor* WireField(const ParameterField& field) {
  return v1::Comparison::descriptor()->FindFieldByName(std::string(field.name));
}

Progress DecodeProgress(const v1::Progress& wire) {
  return {wire.phase(), wire.done(), wire.total()};
}

struct FilterEncoder {
  static void Parts(const std::vector<Filter>& parts, v1::Filter::Parts& out) {
    for (const Filter& part : parts) warpkin::Encode(part, *out.add_filters());
  }

  void operator()(const Filter::All& all) const { Parts(all.parts, *wire.mutable_all_of()); }
  void operator()(const Filter::Any& any) const { Parts(any.parts, *wire.mutable_any_of()); }
  void operator()(const Filter::None& none) const { Parts(none.parts, *wire.mutable_none_of()); }
  void operator()(const Filter::Text& text) const { wire.set_text(text.text); }
  void operator()(const Filter::LabelIn& in) const {
    wire.mutable_label_in()->mutable_values()->Add(in.labels.begin(), in.labels.end());
  }
  void operator()(const Filter::TagIn& in) const {
    wire.mutable_tag_in()->set_key(in.key);
    for (const TagValue& value : in.values) Encode(value, *wire.mutable_tag_in()->add_values());
  }
  void operator()(const Filter::TagRange& range) const {
    v1::Filter::TagRange& out = *wire.mutable_tag_range();
    out.set_key(range.key);
    if (range.min) {
      if (const auto* real = std::get_if<double>(&*range.min)) out.set_min(*real);
      if (const auto* integer = std::get_if<int64_t>(&*range.min)) out.set_min_integer(*integer);
    }
    if (range.max) {
      if (const auto* real = std::get_if<double>(&*range.max)) out.set_max(*real);
      if (const auto* integer = std::get_if<int64_t>(&*range.max)) out.set_max_integer(*integer);
    }
    out.set_min_exclusive(range.min_exclusive);
    out.set_max_exclusive(range.max_exclusive);
  }

  v1::Filter& wire;
};

}  // namespace

Report& Report::operator+=(const Report& other) {
  candidates += other.candidates;
  for (const Stage& stage : other.stages) {
    const auto same = std::ranges::find(stages, stage.name, &Stage::name);
    if (same == stages.end()) {
      stages.push_back(stage);
    } else {
      same->pruned += stage.pruned;
    }
  }
  completed += other.completed;
  cells_computed += other.cells_computed;
  cells_full += other.cells_full;
  seconds += other.seconds;
  return *this;
}

void Encode(const Tags& tags, WireTags& wire) {
  for (const auto& [key, value] : tags) Encode(value, wire[key]);
}

void Encode(const Comparison& comparison, v1::Comparison& wire) {
  wire.set_measure(comparison.measure);
  wire.set_window(comparison.window);
  for (const ParameterField& field : kParameterFields) {
    const std::optional<double> value = comparison.*field.member;
    if (value) v1::Comparison::GetReflection()->SetDouble(&wire, WireField(field), *value);
  }
}

void Encode(const Retention& retention, v1::Retention& wire) {
  wire.set_points(retention.points);
  wire.set_time(retention.time);
  wire.set_seconds(retention.seconds);
}

void Encode(const Settings& settings, v1::Settings& wire) {
  if (settings.retention) Encode(*settings.retention, *wire.mutable_retention());
  Encode(settings.comparison, *wire.mutable_comparison());
  if (settings.normalize) wire.set_normalize(EncodeEnum(*settings.normalize));
  if (settings.lengths) wire.set_lengths(EncodeEnum(*settings.lengths));
  wire.set_length(settings.length);
  wire.set_channels(settings.channels);
  wire.mutable_channel_names()->Add(settings.channel_names.begin(), settings.channel_names.end());
}

void Encode(const WriteOptions& options, v1::WriteOptions& wire) {
  wire.set_create(options.create);
  Encode(options.settings, *wire.mutable_settings());
  wire.set_replace(options.replace);
}

void Encode(const Snn& snn, v1::Snn& wire) {
  wire.set_s(snn.s);
  wire.set_kind(EncodeEnum(snn.kind));
}

void Encode(const Filter& filter, v1::Filter& wire) {
  std::visit(FilterEncoder{wire}, filter.condition);
}

void Encode(const Query& query, v1::Query& wire) {
  if (!query.label.empty()) wire.set_label(query.label);
  if (!query.id.empty()) wire.set_id(query.id);
  EncodeValues(query.values, wire);
}

Tags Decode(const WireTags& wire) {
  Tags tags;
  for (const auto& [key, value] : wire) tags[key] = DecodeTagValue(value);
  return tags;
}

Comparison Decode(const v1::Comparison& wire) {
  Comparison comparison{
      .measure = wire.measure(), .window = wire.window(), .description = wire.description()};
  const google::protobuf::Reflection& reflection = *v1::Comparison::GetReflection();
  for (const ParameterField& field : kParameterFields) {
    const auto* wire_field = WireField(field);
    if (!reflection.HasField(wire, wire_field)) continue;
    comparison.*field.member = reflection.GetDouble(wire, wire_field);
  }
  return comparison;
}

Settings Decode(const v1::Settings& wire) {
  Settings settings{.comparison = Decode(wire.comparison()),
                    .normalize = DecodeEnum<Normalize>(wire.normalize()),
                    .lengths = DecodeEnum<Lengths>(wire.lengths()),
                    .length = wire.length(),
                    .channels = wire.channels(),
                    .channel_names = ChannelNamesOf(wire),
                    .description = wire.description()};
  if (wire.has_retention()) {
    const v1::Retention& kept = wire.retention();
    settings.retention = Retention{kept.points(), kept.time(), kept.seconds()};
  }
  return settings;
}

MeasureInfo Decode(const v1::Measure& wire) {
  MeasureInfo measure{wire.name(), wire.description(), wire.takes_window()};
  for (const v1::Measure::Parameter& parameter : wire.parameters()) {
    measure.parameters.push_back({.name = parameter.name(),
                                  .description = parameter.description(),
                                  .default_value = parameter.default_value(),
                                  .default_needs_z = parameter.default_needs_z(),
                                  .min = parameter.min(),
                                  .max = parameter.max()});
  }
  return measure;
}

Report Decode(const v1::Report& wire) {
  Report report{.candidates = wire.candidates(),
                .completed = wire.completed(),
                .cells_computed = wire.cells_computed(),
                .cells_full = wire.cells_full(),
                .seconds = wire.seconds()};
  report.stages.reserve(wire.stages_size());
  for (const auto& stage : wire.stages()) report.stages.push_back({stage.name(), stage.pruned()});
  return report;
}

Graph Decode(const v1::Graph& wire) {
  Graph graph{Decode(wire.comparison()), wire.s(), wire.memory_bytes()};
  if (wire.has_building()) graph.building = DecodeProgress(wire.building());
  return graph;
}

Collection Decode(const v1::Collection& wire) {
  Collection collection{
      .name = wire.name(),
      .kind = DecodeEnum<CollectionKind>(wire.kind()).value_or(CollectionKind::kSeries),
      .settings = Decode(wire.settings()),
      .series_count = wire.series_count(),
      .point_count = wire.point_count(),
      .memory_bytes = wire.memory_bytes(),
      .query_count = wire.query_count(),
      .totals = Decode(wire.totals()),
      .expired_point_count = wire.expired_point_count()};
  for (const v1::Graph& graph : wire.graphs()) collection.graphs.push_back(Decode(graph));
  return collection;
}

WriteResult Decode(const v1::WriteSeriesResponse& wire) {
  return {Decode(wire.collection()), wire.created(),   wire.added(),
          wire.replaced(),           wire.unchanged(), wire.resampled()};
}

SeriesInfo Decode(const v1::SeriesInfo& wire) {
  SeriesInfo info{wire.id(),     wire.label(),    Decode(wire.tags()),
                  wire.length(), wire.channels(), DecodeClock(wire.clock())};
  info.first_position = wire.first_position();
  if (wire.has_first_time()) info.first_time = wire.first_time();
  if (wire.has_last_time()) info.last_time = wire.last_time();
  return info;
}

void Decode(const v1::ReportColumns& columns, int index, Report& report) {
  const int stages = columns.stage_names_size();
  report.stages.resize(stages);
  for (int i = 0; i < stages; ++i) {
    report.stages[i].name = columns.stage_names(i);
    report.stages[i].pruned = columns.pruned(index * stages + i);
  }
  report.candidates = columns.candidates(index);
  report.completed = columns.completed(index);
  report.cells_computed = columns.cells_computed(index);
  report.cells_full = columns.cells_full(index);
  report.seconds = columns.seconds(index);
}

bool HasRows(const v1::ReportColumns& columns, int count) {
  return columns.candidates_size() == count && columns.completed_size() == count &&
         columns.cells_computed_size() == count && columns.cells_full_size() == count &&
         columns.seconds_size() == count &&
         columns.pruned_size() == int64_t{count} * columns.stage_names_size();
}

absl::Status MalformedReply() { return absl::InternalError("the server sent a malformed reply"); }

absl::Status Notify(const ProgressSink& sink, const v1::Progress& progress) {
  if (!sink) return absl::OkStatus();
  return sink(DecodeProgress(progress));
}

}  // namespace warpkin
