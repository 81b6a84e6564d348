// The calls about the server and about whole collections.
#include "server/db/admin.h"

#include "proto/transport.h"
#include "server/api/decode.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"
#include "server/db/expiry.h"
#include "server/db/settings_change.h"

namespace warpkin::server::handlers {

absl::Status GetStatus(Call& call, const v1::GetStatusRequest& /*request*/,
                       v1::GetStatusResponse& response) {
  const db::ServerStatus status = db::GetStatus(call);
  response.set_version(WARPKIN_VERSION);
  response.set_threads(status.threads);
  response.set_collection_count(static_cast<int>(status.collections));
  response.set_memory_bytes(status.memory_bytes);
  response.set_memory_budget_bytes(status.memory_budget_bytes);
  response.set_uptime_seconds(status.uptime_seconds);
  response.set_read_only(call.read_only());
  response.set_vector_target(status.vector_target);
  const db::ClusterStatus cluster = db::GetClusterStatus(call);
  for (const db::NodeStatus& node : cluster.nodes) Encode(node, *response.add_nodes());
  for (const ShardNumber shard : cluster.missing) response.add_missing_shards(shard.ToString());
  return absl::OkStatus();
}

absl::Status ListMeasures(Call& /*call*/, const v1::ListMeasuresRequest& /*request*/,
                          v1::ListMeasuresResponse& response) {
  for (const core::Measure measure : core::Measure::All())
    Encode(measure, *response.add_measures());
  return absl::OkStatus();
}

absl::Status Backup(Call& call, const v1::BackupRequest& /*request*/,
                    Writer<v1::BackupResponse> write) {
  v1::BackupResponse response;
  return db::Backup(call, [&](std::string_view bytes) {
    response.mutable_data()->assign(bytes);
    return write(response);
  });
}

absl::Status CreateCollection(Call& call, const v1::CreateCollectionRequest& request,
                              v1::CreateCollectionResponse& response) {
  WK_ASSIGN_OR_RETURN(const auto kind, DecodeEnum<CollectionKind>(request.kind(), "kind"));
  WK_ASSIGN_OR_RETURN(const auto settings, DecodeSettings(request.settings(), kind));
  WK_ASSIGN_OR_RETURN(const auto collection,
                      db::CreateCollection(call, request.collection(), kind, settings));
  Encode(collection, *response.mutable_collection());
  return absl::OkStatus();
}

absl::Status ListCollections(Call& call, const v1::ListCollectionsRequest& /*request*/,
                             v1::ListCollectionsResponse& response) {
  WK_ASSIGN_OR_RETURN(const auto collections, db::ListCollections(call));
  for (const db::CollectionInfo& collection : collections) {
    Encode(collection, *response.add_collections());
  }
  if (response.ByteSizeLong() <= transport::kMaxReplyBytes) return absl::OkStatus();
  for (v1::Collection& collection : *response.mutable_collections()) {
    collection.mutable_settings()->clear_channel_names();
  }
  return absl::OkStatus();
}

absl::Status GetCollection(Call& call, const v1::GetCollectionRequest& request,
                           v1::GetCollectionResponse& response) {
  WK_ASSIGN_OR_RETURN(const auto collection, db::GetCollection(call, request.collection()));
  Encode(collection, *response.mutable_collection());
  return absl::OkStatus();
}

absl::Status UpdateCollection(Call& call, const v1::UpdateCollectionRequest& request,
                              v1::UpdateCollectionResponse& response) {
  WK_ASSIGN_OR_RETURN(const db::SettingsChange change, SettingsChangeOf(request));
  const std::string& name = request.collection();
  db::CollectionInfo collection;
  if (request.has_retention()) {
    WK_ASSIGN_OR_RETURN(const core::Retention retention, DecodeRetention(request.retention()));
    WK_ASSIGN_OR_RETURN(collection, db::ChangeRetention(call, name, retention, change));
  } else {
    WK_ASSIGN_OR_RETURN(collection, db::ChangeSettings(call, name, change));
  }
  Encode(collection, *response.mutable_collection());
  return absl::OkStatus();
}

absl::Status DropCollection(Call& call, const v1::DropCollectionRequest& request,
                            v1::DropCollectionResponse& /*response*/) {
  return db::DropCollection(call, request.collection());
}

}  // namespace warpkin::server::handlers
