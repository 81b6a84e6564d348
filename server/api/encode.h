#pragma once

#include "server/api/call.h"
#include "server/api/describe.h"
#include "server/api/enums.h"
#include "server/db/cluster/status.h"
#include "server/db/collection_info.h"
#include "server/db/distances.h"
#include "server/db/view.h"
#include "warpkin/v1/collections.pb.h"
#include "warpkin/v1/common.pb.h"
#include "warpkin/v1/recordings.pb.h"
#include "warpkin/v1/search.pb.h"

// From the database's types to messages.
namespace warpkin::server {

void Encode(const core::Comparison& comparison, v1::Comparison& wire);
void Encode(const core::TagValue& value, v1::TagValue& wire);
void Encode(const core::Measure& measure, v1::Measure& wire);
void Encode(const core::GraphInfo& graph, v1::Graph& wire);
void Encode(const db::CollectionInfo& collection, v1::Collection& wire);
void Encode(const db::NodeStatus& node, v1::Node& wire);
void Encode(const core::Series& series, v1::Series& wire);
void Encode(const db::ItemInfo& item, v1::SeriesInfo& wire);
void Encode(db::Neighbor found, v1::Neighbor& wire);
void Encode(const core::Snn& snn, v1::Snn& wire);
void Encode(const core::SearchStats& stats, double seconds, v1::Report& wire);
void Encode(std::span<const core::PointPair> steps, v1::Path& wire);
void Encode(const db::Matches::Recording& recording, const db::Matches::Match& match, int length,
            v1::Match& wire);
void AddRow(const core::SearchStats& stats, double seconds, v1::ReportColumns& wire);

// The settings, or those of `view`, under `comparison`.
void Encode(const core::Settings& settings, CollectionKind kind, const core::Comparison& comparison,
            v1::Settings& wire);
void Encode(const db::View& view, const core::Comparison& comparison, v1::Settings& wire);

template <class Message>
void EncodeChannelNames(const core::Settings& settings, Message& wire) {
  for (const std::string& name : settings.channel_names) wire.add_channel_names(name);
}

// Sets the `settings` and `snn` that a reply echoes.
template <class Response>
void Echo(const db::View& view, const db::DistanceSpec& distance, Response& response) {
  Encode(view, distance.comparison, *response.mutable_settings());
  const auto& snn = distance.snn;
  if (!snn) return;
  Encode(*snn, *response.mutable_snn());
  response.mutable_settings()->set_description(Describe(response.snn(), response.settings()));
}

// Sends progress as replies of their own.
template <class Response>
db::ProgressWriter ProgressTo(Writer<Response> write) {
  return [write](const char* phase, size_t done, size_t total) {
    Response response;
    response.mutable_progress()->set_phase(phase);
    response.mutable_progress()->set_done(done);
    response.mutable_progress()->set_total(total);
    return write(response);
  };
}

}  // namespace warpkin::server
