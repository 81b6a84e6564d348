#include "server/api/node/questions.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>

#include "core/base/overloaded.h"
#include "server/api/decode.h"
#include "server/api/encode.h"

namespace warpkin::server {
namespace {

using core::Filter;

void EncodeRange(const Filter::TagRange& range, v1::Filter::TagRange& wire) {
  wire.set_key(range.key);
  if (const auto* whole = std::get_if<int64_t>(&range.min)) {
    wire.set_min_integer(*whole);
  } else {
    wire.set_min(std::get<double>(range.min));
  }
  if (const auto* whole = std::get_if<int64_t>(&range.max)) {
    wire.set_max_integer(*whole);
  } else {
    wire.set_max(std::get<double>(range.max));
  }
  wire.set_min_exclusive(range.min_exclusive);
  wire.set_max_exclusive(range.max_exclusive);
}

void EncodeParts(const std::vector<Filter>& parts, v1::Filter::Parts& wire) {
  for (const Filter& part : parts) Encode(part, *wire.add_filters());
}

void EncodeTimes(const core::TimeRange& times, v1::TimeRange& wire) {
  wire.set_from_time(times.from);
  wire.set_to_time(times.to);
  if (times.dates) wire.set_clock(v1::CLOCK_UTC);
}

// Sets what SearchRangeOf reads.
template <class Message>
void EncodeSearchRange(const core::SearchRange& range, Message& wire) {
  EncodeTimes(range.times, *wire.mutable_times());
  if (range.from_position) wire.set_from_position(*range.from_position);
  if (range.to_position) wire.set_to_position(*range.to_position);
}

// Sets what DistanceOf and SearchOptionsOf read, but for the filter and SNN.
template <class Message>
void EncodeOptions(const core::SearchOptions& options, Message& wire) {
  Encode(options.comparison, *wire.mutable_comparison());
  if (options.k != core::SearchOptions::kEverything) wire.set_k(static_cast<int64_t>(options.k));
  wire.set_max_distance(options.max_distance);
  wire.set_pruning(EncodeEnum<v1::Pruning>(options.pruning));
}

template <class Message>
void EncodeValues(core::ValuesView values, Message& wire) {
  wire.mutable_values()->Add(values.data.begin(), values.data.end());
  wire.set_channels(values.channels);
}

// `add` makes the query's message.
absl::Status AddQuery(const db::Query& query, ShardNumber shard, NodeRequests& requests,
                      absl::FunctionRef<v1::Query*(node::v1::AskRequest&)> add) {
  if (query.stored && shard.Holds(query.stored->id)) {
    WK_RETURN_IF_ERROR(requests.MakeRoom(query.stored->id.size()));
    add(requests.message())->set_id(query.stored->id);
    return absl::OkStatus();
  }
  WK_RETURN_IF_ERROR(requests.MakeRoom(query.values.view.data.size_bytes()));
  EncodeValues(query.values.view, *add(requests.message()));
  return absl::OkStatus();
}

bool HasValidLimits(const node::v1::AskRequest& request, int count) {
  const auto valid = [](double limit) { return limit >= 0; };
  return request.max_distances_size() == count &&
         std::ranges::all_of(request.max_distances(), valid);
}

}  // namespace

absl::Status MalformedNodeMessage() {
  return absl::InternalError("a message between nodes is malformed");
}

void Encode(const VersionId& version, node::v1::Version& wire) {
  wire.set_key(version.key);
  wire.set_sequence(version.sequence);
  wire.set_token(version.token);
}

VersionId DecodeVersion(const node::v1::Version& wire) {
  return {.key = wire.key(), .sequence = wire.sequence(), .token = wire.token()};
}

void Encode(const Filter& filter, v1::Filter& wire) {
  const auto label_in = [&](const Filter::LabelIn& in) {
    v1::Filter::Labels& labels = *wire.mutable_label_in();
    for (const std::string& label : in.labels) labels.add_values(label);
  };
  const auto tag_in = [&](const Filter::TagIn& in) {
    v1::Filter::TagIn& tag = *wire.mutable_tag_in();
    tag.set_key(in.key);
    for (const core::TagValue& value : in.values) Encode(value, *tag.add_values());
  };
  std::visit(
      core::Overloaded{
          label_in, tag_in,
          [&](const Filter::TagRange& in) { EncodeRange(in, *wire.mutable_tag_range()); },
          [&](const Filter::All& all) { EncodeParts(all.parts, *wire.mutable_all_of()); },
          [&](const Filter::Any& any) { EncodeParts(any.parts, *wire.mutable_any_of()); },
          [&](const Filter::None& none) { EncodeParts(none.parts, *wire.mutable_none_of()); }},
      filter.condition);
}

void Encode(const db::RecordingRange& range, v1::ReadRecordingRequest& wire) {
  wire.set_id(std::string(range.id));
  wire.set_start(range.start);
  wire.set_length(range.length);
  if (range.times) EncodeTimes(*range.times, *wire.mutable_times());
}

void Encode(const core::SearchRange& range, v1::DistanceProfileRequest& wire) {
  EncodeSearchRange(range, wire);
}

void Encode(const core::SearchOptions& options, node::v1::Question::Search& wire) {
  EncodeOptions(options, *wire.mutable_options());
  wire.set_count_ties(options.count_ties);
  const auto* all = std::get_if<Filter::All>(&options.filter.condition);
  if (all != nullptr && all->parts.size() == 2) {
    Encode(all->parts[0], *wire.mutable_options()->mutable_filter());
    Encode(all->parts[1], *wire.mutable_second_filter());
  } else if (!options.filter.MatchesEverything()) {
    Encode(options.filter, *wire.mutable_options()->mutable_filter());
  }
}

absl::StatusOr<core::SearchOptions> DecodeSearch(const node::v1::Question::Search& wire,
                                                 const core::Comparison& comparison) {
  WK_ASSIGN_OR_RETURN(core::SearchOptions options, SearchOptionsOf(wire.options(), comparison));
  options.count_ties = wire.count_ties();
  if (!wire.has_second_filter()) return options;
  WK_ASSIGN_OR_RETURN(Filter second, DecodeFilter(wire.second_filter()));
  options.filter = {Filter::All{{std::move(options.filter), std::move(second)}}};
  return options;
}

void Encode(const core::SearchOptions& options, const core::FindOptions& find_options,
            node::v1::Question::Find& wire) {
  v1::FindRequest& request = *wire.mutable_options();
  EncodeOptions(options, request);
  Encode(options.filter, *request.mutable_filter());
  EncodeSearchRange(find_options.range, request);
  request.set_spacing(find_options.spacing.ToString());
  wire.set_lists_crowded_out(find_options.lists_crowded_out);
}

absl::Status AddQueries(db::Queries queries, ShardNumber shard, NodeRequests& requests) {
  for (const db::Query& query : queries) {
    WK_RETURN_IF_ERROR(AddQuery(query, shard, requests, [](auto& to) { return to.add_queries(); }));
    requests.message().add_max_distances(query.max_distance);
    requests.message().add_neighborhood_sizes(query.neighborhood.size());
    for (const db::Neighbor& neighbor : query.neighborhood) {
      WK_RETURN_IF_ERROR(requests.MakeRoom(neighbor.id.size()));
      v1::Neighbor& wire = *requests.message().add_neighbors();
      wire.set_id(neighbor.id);
      wire.set_distance(neighbor.distance);
    }
  }
  return absl::OkStatus();
}

absl::Status AddColumns(db::Queries columns, ShardNumber shard, NodeRequests& requests) {
  for (const db::Query& query : columns) {
    WK_RETURN_IF_ERROR(AddQuery(query, shard, requests, [](auto& to) { return to.add_columns(); }));
  }
  return absl::OkStatus();
}

absl::StatusOr<NodeQueries> DecodeNodeQueries(const node::v1::AskRequest& request,
                                              const db::View& view) {
  const int count = request.queries_size();
  if (!HasValidLimits(request, count) || request.neighborhood_sizes_size() != count) {
    return MalformedNodeMessage();
  }
  NodeQueries decoded;
  WK_ASSIGN_OR_RETURN(decoded.queries, DecodeQueries(request.queries(), view, "query", 0));
  for (const v1::Neighbor& wire : request.neighbors()) {
    if (std::isnan(wire.distance())) return MalformedNodeMessage();
    decoded.neighbors.push_back({.id = wire.id(), .distance = wire.distance()});
  }
  std::span<const db::Neighbor> rest = decoded.neighbors;
  for (int i = 0; i < count; ++i) {
    const size_t size = request.neighborhood_sizes(i);
    if (size > rest.size()) return MalformedNodeMessage();
    decoded.queries[i].max_distance = request.max_distances(i);
    decoded.queries[i].neighborhood = rest.first(size);
    rest = rest.subspan(size);
  }
  return decoded;
}

absl::Status AddPatterns(std::span<const db::Pattern> patterns, NodeRequests& requests) {
  for (const db::Pattern& pattern : patterns) {
    const core::ValuesView values = pattern.values.view;
    WK_RETURN_IF_ERROR(requests.MakeRoom(values.data.size_bytes() + pattern.source_id.size()));
    v1::Pattern& wire = *requests.message().add_patterns();
    EncodeValues(values, wire);
    wire.set_id(std::string(pattern.source_id));
    wire.set_start(pattern.source_start);
    requests.message().add_max_distances(pattern.max_distance);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<db::Pattern>> DecodeNodePatterns(const node::v1::AskRequest& request,
                                                            const db::View& view) {
  if (!HasValidLimits(request, request.patterns_size())) return MalformedNodeMessage();
  std::vector<db::Pattern> patterns;
  for (const v1::Pattern& wire : request.patterns()) {
    if (!IsPosition(wire.start())) return MalformedNodeMessage();
    WK_ASSIGN_OR_RETURN(auto values, DecodeValues(wire, view.settings(), "a query"));
    const double max_distance = request.max_distances(static_cast<int>(patterns.size()));
    patterns.push_back({std::move(values), wire.id(), wire.start(), max_distance});
  }
  return patterns;
}

}  // namespace warpkin::server
