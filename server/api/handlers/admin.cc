// The calls about the server and about whole collections.
#include "server/api/handlers/admin.h"

#include "absl/strings/str_cat.h"
#include "core/kernel/lanes.h"
#include "core/series/validate.h"
#include "proto/transport.h"
#include "server/api/decode.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"

namespace warpkin::server::handlers {
namespace {

absl::StatusOr<Version> WithComparison(const Version& version, const core::Comparison& comparison,
                                       core::Job& job) {
  if (version.kind() == StoredKind::kSeries) {
    WK_ASSIGN_OR_RETURN(core::Snapshot next, version.series().WithComparison(comparison, job));
    return Version{std::move(next), version.points};
  }
  core::Settings settings = version.settings();
  settings.comparison = comparison;
  const auto all = version.recordings().recordings();
  WK_ASSIGN_OR_RETURN(core::RecordingSet next,
                      core::RecordingSet(settings).With({all.begin(), all.end()}));
  return Version{std::move(next), version.points};
}

}  // namespace

absl::StatusOr<CollectionPtr> ChangeComparison(Call& call, const std::string& name,
                                               const core::ComparisonChoice& choice) {
  WK_ASSIGN_OR_RETURN(const auto edit, call.catalog().BeginEdit(name, call.interruption()));
  if (edit->current() == nullptr) return NoSuchCollection(name);
  const Version& current = *edit->current();
  WK_ASSIGN_OR_RETURN(const auto comparison, core::Resolve(current.settings(), choice));
  // A second index stands beside the first until the change is visible.
  call.churned_bytes = current.kind() == StoredKind::kSeries ? current.MemoryBytes() / 2 : 0;
  WK_ASSIGN_OR_RETURN(const auto scratch, call.Scratch(call.churned_bytes));
  WK_ASSIGN_OR_RETURN(const Version next, call.Compute([&](core::Job& job) {
    return WithComparison(current, comparison, job);
  }));
  return edit->Commit(next, {});
}

absl::Status GetStatus(Call& call, const v1::GetStatusRequest& /*request*/,
                       v1::GetStatusResponse& response) {
  Catalog& catalog = call.catalog();
  response.set_version(WARPKIN_VERSION);
  response.set_threads(catalog.scheduler().threads());
  response.set_collection_count(static_cast<int>(catalog.size()));
  response.set_memory_bytes(catalog.budget().Used());
  response.set_memory_budget_bytes(catalog.budget().limit());
  response.set_uptime_seconds(catalog.uptime_seconds());
  response.set_read_only(call.read_only());
  response.set_vector_target(core::VectorTarget());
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
  return call.catalog().store().Backup(
      [&](std::string_view bytes) {
        response.mutable_data()->assign(bytes);
        return write(response);
      },
      [&call] { return !call.interruption()().ok(); });
}

absl::Status CreateCollection(Call& call, const v1::CreateCollectionRequest& request,
                              v1::CreateCollectionResponse& response) {
  const std::string& name = request.collection();
  WK_ASSIGN_OR_RETURN(const auto kind, DecodeEnum<StoredKind>(request.kind(), "kind"));
  WK_ASSIGN_OR_RETURN(const core::Settings settings, DecodeSettings(request.settings(), kind));
  WK_ASSIGN_OR_RETURN(const auto edit, call.catalog().BeginEdit(name, call.interruption()));
  if (edit->current() != nullptr) {
    return absl::AlreadyExistsError(
        absl::StrCat("there is a collection ", core::Quoted(name), " already"));
  }
  WK_ASSIGN_OR_RETURN(const auto collection, edit->Commit(Version::Empty(kind, settings), {}));
  Encode(*collection, *response.mutable_collection());
  return absl::OkStatus();
}

absl::Status ListCollections(Call& call, const v1::ListCollectionsRequest& /*request*/,
                             v1::ListCollectionsResponse& response) {
  for (const CollectionPtr& collection : call.catalog().List()) {
    Encode(*collection, *response.add_collections());
  }
  if (response.ByteSizeLong() <= transport::kMaxReplyBytes) return absl::OkStatus();
  for (v1::Collection& collection : *response.mutable_collections()) {
    collection.mutable_settings()->clear_channel_names();
  }
  return absl::OkStatus();
}

absl::Status GetCollection(Call& call, const v1::GetCollectionRequest& request,
                           v1::GetCollectionResponse& response) {
  WK_ASSIGN_OR_RETURN(const View view, call.catalog().Read(request.collection()));
  Encode(*view.collection, *response.mutable_collection());
  return absl::OkStatus();
}

absl::Status UpdateCollection(Call& call, const v1::UpdateCollectionRequest& request,
                              v1::UpdateCollectionResponse& response) {
  WK_ASSIGN_OR_RETURN(const auto choice, DecodeChoice(request.comparison()));
  WK_ASSIGN_OR_RETURN(const auto collection, ChangeComparison(call, request.collection(), choice));
  Encode(*collection, *response.mutable_collection());
  return absl::OkStatus();
}

absl::Status DropCollection(Call& call, const v1::DropCollectionRequest& request,
                            v1::DropCollectionResponse& /*response*/) {
  WK_ASSIGN_OR_RETURN(const auto edit,
                      call.catalog().BeginEdit(request.collection(), call.interruption()));
  if (edit->current() != nullptr) call.churned_bytes = edit->current()->MemoryBytes();
  return edit->Drop();
}

}  // namespace warpkin::server::handlers
