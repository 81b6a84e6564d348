#pragma once

#include "absl/status/status.h"
#include "server/api/call.h"
#include "server/api/subscription.h"
#include "warpkin/v1/warpkin.pb.h"

// One function for each call of the API, which proto/warpkin/v1 documents. They know nothing of
// transports, keys or metrics: each decodes its request, calls server/db and encodes the result.
namespace warpkin::server::handlers {

// admin.cc
absl::Status GetStatus(Call& call, const v1::GetStatusRequest& request,
                       v1::GetStatusResponse& response);
absl::Status ListMeasures(Call& call, const v1::ListMeasuresRequest& request,
                          v1::ListMeasuresResponse& response);
absl::Status Backup(Call& call, const v1::BackupRequest& request, Writer<v1::BackupResponse> write);
absl::Status CreateCollection(Call& call, const v1::CreateCollectionRequest& request,
                              v1::CreateCollectionResponse& response);
absl::Status ListCollections(Call& call, const v1::ListCollectionsRequest& request,
                             v1::ListCollectionsResponse& response);
absl::Status GetCollection(Call& call, const v1::GetCollectionRequest& request,
                           v1::GetCollectionResponse& response);
absl::Status UpdateCollection(Call& call, const v1::UpdateCollectionRequest& request,
                              v1::UpdateCollectionResponse& response);
absl::Status DropCollection(Call& call, const v1::DropCollectionRequest& request,
                            v1::DropCollectionResponse& response);

// restore.cc
absl::Status Restore(Call& call, Reader<v1::RestoreRequest> read, v1::RestoreResponse& response);

// write.cc
absl::Status WriteSeries(Call& call, Reader<v1::WriteSeriesRequest> read,
                         v1::WriteSeriesResponse& response);
absl::Status AppendRecordings(Call& call, Reader<v1::AppendRecordingsRequest> read,
                              v1::AppendRecordingsResponse& response);
absl::Status WriteSeriesUnary(Call& call, const v1::WriteSeriesRequest& request,
                              v1::WriteSeriesResponse& response);
absl::Status AppendRecordingsUnary(Call& call, const v1::AppendRecordingsRequest& request,
                                   v1::AppendRecordingsResponse& response);
absl::Status TrimRecordings(Call& call, const v1::TrimRecordingsRequest& request,
                            v1::TrimRecordingsResponse& response);

// series.cc
absl::Status GetSeries(Call& call, const v1::GetSeriesRequest& request,
                       Writer<v1::GetSeriesResponse> write);
absl::Status ListSeries(Call& call, const v1::ListSeriesRequest& request,
                        v1::ListSeriesResponse& response);
absl::Status DeleteSeries(Call& call, const v1::DeleteSeriesRequest& request,
                          v1::DeleteSeriesResponse& response);

// relabel.cc
absl::Status Relabel(Call& call, Reader<v1::RelabelRequest> read, v1::RelabelResponse& response);

// split.cc
absl::Status Split(Call& call, Reader<v1::SplitRequest> read, v1::SplitResponse& response);

// search.cc
absl::Status Search(Call& call, const v1::SearchRequest& request, v1::SearchResponse& response);
absl::Status SearchBatch(Call& call, Reader<v1::SearchBatchRequest> read,
                         Writer<v1::SearchBatchResponse> write);
absl::Status Classify(Call& call, Reader<v1::ClassifyRequest> read,
                      Writer<v1::ClassifyResponse> write);

// distance.cc
absl::Status Distance(Call& call, const v1::DistanceRequest& request,
                      v1::DistanceResponse& response);
absl::Status DistanceMatrix(Call& call, const v1::DistanceMatrixRequest& request,
                            Writer<v1::DistanceMatrixResponse> write);
absl::Status Prepare(Call& call, const v1::PrepareRequest& request, v1::PrepareResponse& response);

// clusters.cc
absl::Status Cluster(Call& call, const v1::ClusterRequest& request,
                     Writer<v1::ClusterResponse> write);

// evaluation.cc
absl::Status BuildGraph(Call& call, const v1::BuildGraphRequest& request,
                        Writer<v1::BuildGraphResponse> write);
absl::Status DropGraphs(Call& call, const v1::DropGraphsRequest& request,
                        v1::DropGraphsResponse& response);
absl::Status Evaluate(Call& call, const v1::EvaluateRequest& request,
                      Writer<v1::EvaluateResponse> write);
absl::Status Tune(Call& call, const v1::TuneRequest& request, Writer<v1::TuneResponse> write);
absl::Status SweepSnn(Call& call, const v1::SweepSnnRequest& request,
                      Writer<v1::SweepSnnResponse> write);
absl::Status CompareMeasures(Call& call, const v1::CompareMeasuresRequest& request,
                             Writer<v1::CompareMeasuresResponse> write);

// outline.cc
absl::Status Outline(Call& call, const v1::OutlineRequest& request, v1::OutlineResponse& response);

// recordings.cc
absl::Status ReadRecording(Call& call, const v1::ReadRecordingRequest& request,
                           Writer<v1::ReadRecordingResponse> write);
absl::Status Find(Call& call, Reader<v1::FindRequest> read, Writer<v1::FindResponse> write);
absl::Status DistanceProfile(Call& call, const v1::DistanceProfileRequest& request,
                             Writer<v1::DistanceProfileResponse> write);

// discovery.cc
absl::Status FindMotifs(Call& call, const v1::FindMotifsRequest& request,
                        Writer<v1::FindMotifsResponse> write);
absl::Status FindAnomalies(Call& call, const v1::FindAnomaliesRequest& request,
                           Writer<v1::FindAnomaliesResponse> write);

// watch.cc
absl::StatusOr<SubscriptionPtr<v1::WatchResponse>> Watch(Call& call,
                                                         const v1::WatchRequest& request,
                                                         Wake wake);

}  // namespace warpkin::server::handlers
