// The calls that manage the server, its collections and their series.
#include <algorithm>
#include <limits>

#include "client/cpp/src/connection.h"
#include "client/cpp/src/convert.h"
#include "client/cpp/src/fill.h"

namespace warpkin {
namespace {

using Pace = Connection::Pace;
using Stub = Connection::Stub;

template <class Response>
absl::StatusOr<Collection> CollectionOf(const absl::StatusOr<Response>& response) {
  if (!response.ok()) return response.status();
  return Decode(response->collection());
}

void EncodeSeries(const Series& series, v1::Series& wire) {
  wire.set_id(series.id);
  wire.set_label(series.label);
  if (!series.tags.empty()) Encode(series.tags, *wire.mutable_tags());
  EncodeValues(series.values, wire);
}

absl::Status GetSeries(const Connection& connection, const v1::GetSeriesRequest& request,
                       const Sink<Series>& sink) {
  return connection.Download(&Stub::GetSeries, request, [&](const v1::GetSeriesResponse& response) {
    absl::Status status;
    for (const v1::Series& wire : response.series()) {
      if (wire.channels() < 1) return MalformedReply();
      status = sink({wire.id(),
                     wire.label(),
                     Decode(wire.tags()),
                     {ToVector(wire.values()), wire.channels(), ChannelNamesOf(wire)}});
      if (!status.ok()) break;
    }
    return status;
  });
}

absl::StatusOr<int64_t> DeleteSeries(const Connection& connection,
                                     const v1::DeleteSeriesRequest& request) {
  const auto response = connection.Call(&Stub::DeleteSeries, request, Pace::kWork);
  if (!response.ok()) return response.status();
  return response->deleted();
}

}  // namespace

absl::StatusOr<ServerStatus> Client::GetStatus() const {
  const auto response = connection_->Call(&Stub::GetStatus, {}, Pace::kLookUp);
  if (!response.ok()) return response.status();
  ServerStatus status{response->version(),
                      response->threads(),
                      response->collection_count(),
                      response->memory_bytes(),
                      response->memory_budget_bytes(),
                      response->uptime_seconds(),
                      response->read_only(),
                      response->vector_target()};
  for (const v1::Node& node : response->nodes()) {
    status.nodes.push_back({node.address(), node.shard(), node.live(), node.trouble(),
                            node.lag_seconds(), node.lagging_collections(), node.memory_bytes(),
                            node.memory_budget_bytes()});
  }
  status.missing_shards.assign(response->missing_shards().begin(),
                               response->missing_shards().end());
  return status;
}

absl::StatusOr<std::vector<MeasureInfo>> Client::ListMeasures() const {
  const auto response = connection_->Call(&Stub::ListMeasures, {}, Pace::kLookUp);
  if (!response.ok()) return response.status();
  std::vector<MeasureInfo> measures;
  for (const v1::Measure& wire : response->measures()) measures.push_back(Decode(wire));
  return measures;
}

absl::Status Client::Backup(const Sink<std::string>& sink) const {
  return connection_->Download(
      &Stub::Backup, {}, [&](const v1::BackupResponse& response) { return sink(response.data()); });
}

absl::StatusOr<std::vector<Collection>> Client::Restore(const Source<std::string>& source,
                                                        const RestoreOptions& options) const {
  v1::RestoreRequest request;
  request.set_only(options.only);
  request.set_rename_to(options.rename_to);
  request.set_replace(options.replace);
  const auto fill = [&](v1::RestoreRequest& next) -> absl::StatusOr<bool> {
    absl::StatusOr<std::optional<std::string>> bytes = source();
    if (!bytes.ok()) return bytes.status();
    if (!bytes->has_value()) return false;
    next.set_data(std::move(**bytes));
    return true;
  };
  const auto response = connection_->Upload(&Stub::Restore, std::move(request), fill);
  if (!response.ok()) return response.status();
  std::vector<Collection> collections;
  for (const v1::Collection& wire : response->collections()) collections.push_back(Decode(wire));
  return collections;
}

absl::StatusOr<Collection> Client::CreateCollection(std::string_view name, const Settings& settings,
                                                    CollectionKind kind) const {
  auto request = RequestFor<v1::CreateCollectionRequest>(name);
  request.set_kind(EncodeEnum(kind));
  Encode(settings, *request.mutable_settings());
  return CollectionOf(connection_->Call(&Stub::CreateCollection, request, Pace::kWork));
}

absl::StatusOr<std::vector<Collection>> Client::ListCollections() const {
  const auto response = connection_->Call(&Stub::ListCollections, {}, Pace::kLookUp);
  if (!response.ok()) return response.status();
  std::vector<Collection> collections;
  for (const v1::Collection& wire : response->collections()) collections.push_back(Decode(wire));
  return collections;
}

absl::StatusOr<Collection> Client::GetCollection(std::string_view name) const {
  return CollectionOf(connection_->Call(&Stub::GetCollection,
                                        RequestFor<v1::GetCollectionRequest>(name), Pace::kLookUp));
}

absl::StatusOr<Collection> Client::UpdateCollection(std::string_view name,
                                                    const Comparison& comparison) const {
  return UpdateSettings(name, {.comparison = comparison});
}

absl::StatusOr<Collection> Client::UpdateSettings(std::string_view name,
                                                  const Settings& settings) const {
  if (settings.channels != 0 || !settings.channel_names.empty()) {
    return absl::InvalidArgumentError("a collection's channels cannot change: leave them out");
  }
  auto request = RequestFor<v1::UpdateCollectionRequest>(name);
  Encode(settings.comparison, *request.mutable_comparison());
  if (settings.retention) Encode(*settings.retention, *request.mutable_retention());
  if (settings.normalize) request.set_normalize(EncodeEnum(*settings.normalize));
  if (settings.lengths) request.set_lengths(EncodeEnum(*settings.lengths));
  request.set_length(settings.length);
  return CollectionOf(connection_->Call(&Stub::UpdateCollection, request, Pace::kWork));
}

absl::Status Client::DropCollection(std::string_view name) const {
  return connection_
      ->Call(&Stub::DropCollection, RequestFor<v1::DropCollectionRequest>(name), Pace::kWork)
      .status();
}

absl::StatusOr<WriteResult> Client::Write(std::string_view collection, const Source<Series>& source,
                                          const WriteOptions& options) const {
  auto first = RequestFor<v1::WriteSeriesRequest>(collection);
  Encode(options, *first.mutable_options());
  const auto response = connection_->Upload(
      &Stub::WriteSeries, std::move(first),
      [&](auto& request) { return Fill(source, {}, *request.mutable_series(), EncodeSeries); },
      &Stub::WriteSeriesUnary);
  if (!response.ok()) return response.status();
  return Decode(*response);
}

absl::StatusOr<WriteResult> Client::Write(std::string_view collection, std::vector<Series> series,
                                          const WriteOptions& options) const {
  return Write(collection, SourceOf(std::move(series)), options);
}

absl::StatusOr<std::vector<Series>> Client::Get(std::string_view collection,
                                                const std::vector<std::string>& ids) const {
  auto request = RequestFor<v1::GetSeriesRequest>(collection);
  request.mutable_ids()->Add(ids.begin(), ids.end());
  // No ids would ask for every series.
  if (ids.empty()) request.mutable_filter()->mutable_any_of();
  std::vector<Series> series;
  if (absl::Status status = GetSeries(*connection_, request, SinkInto(series)); !status.ok()) {
    return status;
  }
  return series;
}

absl::Status Client::Scan(std::string_view collection, const Filter& filter,
                          const Sink<Series>& sink) const {
  auto request = RequestFor<v1::GetSeriesRequest>(collection);
  EncodeFilter(filter, request);
  return GetSeries(*connection_, request, sink);
}

absl::Status Client::List(std::string_view collection, const Filter& filter,
                          const Sink<SeriesInfo>& sink, std::optional<int64_t> limit) const {
  constexpr int64_t kPageSize = 10'000;
  int64_t wanted = limit.value_or(std::numeric_limits<int64_t>::max());
  if (wanted < 1) return absl::InvalidArgumentError("the limit of a list must be at least 1");
  auto request = RequestFor<v1::ListSeriesRequest>(collection);
  EncodeFilter(filter, request);
  do {
    request.set_page_size(static_cast<int>(std::min(wanted, kPageSize)));
    const auto page = connection_->Call(&Stub::ListSeries, request, Pace::kLookUp);
    if (!page.ok()) return page.status();
    for (const v1::SeriesInfo& info : page->series()) {
      if (absl::Status status = sink(Decode(info)); !status.ok()) return status;
    }
    wanted -= page->series_size();
    request.set_page_token(page->next_page_token());
  } while (wanted > 0 && !request.page_token().empty());
  return absl::OkStatus();
}

absl::StatusOr<int64_t> Client::Delete(std::string_view collection,
                                       const std::vector<std::string>& ids,
                                       bool ignore_missing) const {
  if (ids.empty()) return DeleteWhere(collection, {Filter::Any{}});
  auto request = RequestFor<v1::DeleteSeriesRequest>(collection);
  request.mutable_ids()->Add(ids.begin(), ids.end());
  request.set_ignore_missing(ignore_missing);
  return DeleteSeries(*connection_, request);
}

absl::StatusOr<int64_t> Client::DeleteWhere(std::string_view collection,
                                            const Filter& filter) const {
  auto request = RequestFor<v1::DeleteSeriesRequest>(collection);
  Encode(filter, *request.mutable_filter());
  return DeleteSeries(*connection_, request);
}

}  // namespace warpkin
