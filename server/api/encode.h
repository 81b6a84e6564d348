#pragma once

#include <optional>

#include "core/series/recording.h"
#include "core/snn/distance.h"
#include "server/api/call.h"
#include "server/api/describe.h"
#include "server/db/collection.h"
#include "warpkin/v1/collections.pb.h"
#include "warpkin/v1/common.pb.h"

// From the engine's types to messages.
namespace warpkin::server {

// The reverse of DecodeEnum.
template <class Wire, class Enum>
Wire EncodeEnum(Enum value) {
  return static_cast<Wire>(static_cast<int>(value) + 1);
}

void Encode(const core::Comparison& comparison, v1::Comparison& wire);
void Encode(const core::Measure& measure, v1::Measure& wire);
void Encode(const core::GraphInfo& graph, v1::Graph& wire);
void Encode(const Collection& collection, v1::Collection& wire);
void Encode(const core::Series& series, v1::Series& wire);
void Encode(const core::Series& series, v1::SeriesInfo& wire);
void Encode(const core::Recording& recording, v1::SeriesInfo& wire);
void Encode(const core::SearchStats& report, double seconds, v1::Report& wire);
void AddRow(const core::SearchStats& report, double seconds, v1::ReportColumns& wire);

// The settings of `version` under `comparison`.
void Encode(const Version& version, const core::Comparison& comparison, v1::Settings& wire);

template <class Message>
void EncodeChannelNames(const core::Settings& settings, Message& wire) {
  for (const std::string& name : settings.channel_names) wire.add_channel_names(name);
}

// Sets the `settings` and `snn` that a reply echoes.
template <class Response>
void Echo(const Version& version, const core::Comparison& comparison,
          const std::optional<core::Snn>& snn, Response& response) {
  Encode(version, comparison, *response.mutable_settings());
  if (!snn) return;
  response.mutable_snn()->set_s(static_cast<int>(snn->s));
  response.mutable_snn()->set_kind(EncodeEnum<v1::SnnKind>(snn->kind));
  response.mutable_settings()->set_description(Describe(response.snn(), response.settings()));
}

// Sends progress as replies of their own.
template <class Response>
ProgressWriter ProgressTo(Writer<Response> write) {
  return [write](const char* phase, size_t done, size_t total) {
    Response response;
    response.mutable_progress()->set_phase(phase);
    response.mutable_progress()->set_done(done);
    response.mutable_progress()->set_total(total);
    return write(response);
  };
}

}  // namespace warpkin::server
