#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/src/enums.h"
#include "warpkin/collection.h"
#include "warpkin/v1/collections.pb.h"
#include "warpkin/v1/common.pb.h"

// Between the client's structs and the messages that several calls share.
namespace warpkin {

using WireTags = google::protobuf::Map<std::string, v1::TagValue>;

void Encode(const Tags& tags, WireTags& wire);
void Encode(const Comparison& comparison, v1::Comparison& wire);
void Encode(const Retention& retention, v1::Retention& wire);
void Encode(const Settings& settings, v1::Settings& wire);
void Encode(const WriteOptions& options, v1::WriteOptions& wire);
void Encode(const Snn& snn, v1::Snn& wire);
void Encode(const Filter& filter, v1::Filter& wire);
void Encode(const Query& query, v1::Query& wire);

Tags Decode(const WireTags& wire);
Comparison Decode(const v1::Comparison& wire);
Settings Decode(const v1::Settings& wire);
MeasureInfo Decode(const v1::Measure& wire);
Report Decode(const v1::Report& wire);
Graph Decode(const v1::Graph& wire);
Collection Decode(const v1::Collection& wire);
SeriesInfo Decode(const v1::SeriesInfo& wire);
WriteResult Decode(const v1::WriteSeriesResponse& wire);

// Sets `report` to row `index` of `columns`, which must have passed HasRows.
void Decode(const v1::ReportColumns& columns, int index, Report& report);
bool HasRows(const v1::ReportColumns& columns, int count);

// For a reply whose columns do not fit together.
absl::Status MalformedReply();

absl::Status Notify(const ProgressSink& sink, const v1::Progress& progress);

template <class Message>
Message RequestFor(std::string_view collection) {
  Message request;
  request.set_collection(std::string(collection));
  return request;
}

template <class Message>
void EncodeValues(const Values& values, Message& wire) {
  wire.mutable_values()->Add(values.data.begin(), values.data.end());
  wire.set_channels(values.channels);
  for (const std::string& name : values.channel_names) wire.add_channel_names(name);
}

template <class Message>
std::vector<std::string> ChannelNamesOf(const Message& wire) {
  return {wire.channel_names().begin(), wire.channel_names().end()};
}

template <class Message>
void EncodeFilter(const Filter& filter, Message& wire) {
  if (filter.is_set()) Encode(filter, *wire.mutable_filter());
}

// Copies the `comparison` and `snn` of any options.
template <class Options, class Message>
void EncodeDistance(const Options& options, Message& wire) {
  Encode(options.comparison, *wire.mutable_comparison());
  if (options.snn) Encode(*options.snn, *wire.mutable_snn());
}

// Copies the `settings` and `snn` that a reply echoes.
template <class Message, class Result>
void DecodeEcho(const Message& wire, Result& result) {
  result.settings = Decode(wire.settings());
  if (!wire.has_snn()) return;
  result.snn = Snn{wire.snn().s(), DecodeEnum<SnnKind>(wire.snn().kind()).value_or(SnnKind::kInv)};
}

template <class T>
std::vector<T> ToVector(const google::protobuf::RepeatedField<T>& field) {
  return {field.begin(), field.end()};
}

}  // namespace warpkin
