// Clustering series.
#include <span>
#include <string>
#include <vector>

#include "common/stopwatch.h"
#include "server/api/decode.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"
#include "server/api/handlers/stream.h"
#include "server/db/clustering.h"

namespace warpkin::server::handlers {
namespace {

absl::StatusOr<core::ClusterOptions> DecodeOptions(const v1::ClusterRequest& request,
                                                   const db::View& view) {
  core::ClusterOptions options{.seed = request.seed()};
  WK_ASSIGN_OR_RETURN(options.comparison, DecodeComparison(request.comparison(), view.settings()));
  WK_ASSIGN_OR_RETURN(options.filter, FilterOf(request));
  WK_ASSIGN_OR_RETURN(options.method, DecodeEnum<core::ClusterMethod>(request.method(), "method"));
  if (request.has_cluster_count()) {
    WK_RETURN_IF_ERROR(RequireAtLeast("the number of clusters", request.cluster_count(), 1));
    options.count = request.cluster_count();
  }
  if (request.has_s()) {
    WK_RETURN_IF_ERROR(RequireAtLeast("s", request.s(), 2));
    options.s = request.s();
  }
  return options;
}

absl::Status AddClusters(const db::SeriesClusters& result,
                         ChunkedWriter<v1::ClusterResponse>& replies) {
  const std::vector<core::SeriesPtr>& series = result.plan.series;
  for (const core::SeriesCluster& cluster : result.found.clusters) {
    const std::span<const double> average = cluster.average.data;
    const std::string& representative = series[cluster.representative]->id;
    WK_RETURN_IF_ERROR(replies.MakeRoom(representative.size() + average.size_bytes()));
    v1::SeriesCluster& wire = *replies.message().add_clusters();
    wire.set_size(static_cast<int64_t>(cluster.size));
    wire.set_representative(representative);
    wire.mutable_average()->Add(average.begin(), average.end());
    wire.set_channels(cluster.average.channels);
    wire.set_quality(cluster.quality);
  }
  for (size_t i = 0; i < series.size(); ++i) {
    WK_RETURN_IF_ERROR(replies.MakeRoom(series[i]->id.size()));
    replies.message().add_ids(series[i]->id);
    replies.message().add_memberships(static_cast<int>(result.found.memberships[i]));
    replies.message().add_distances(result.found.distances[i]);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Cluster(Call& call, const v1::ClusterRequest& request,
                     Writer<v1::ClusterResponse> write) {
  const Stopwatch stopwatch;
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfSeries(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const core::ClusterOptions options, DecodeOptions(request, view));
  WK_ASSIGN_OR_RETURN(const db::SeriesClusters result,
                      db::ClusterSeries(view, options, ProgressTo(write)));
  ChunkedWriter replies(write);
  WK_RETURN_IF_ERROR(AddClusters(result, replies));
  v1::ClusterResponse& last = replies.message();
  for (const core::CountScore& score : result.found.curve) {
    v1::ClusterCountScore& point = *last.add_curve();
    point.set_cluster_count(static_cast<int>(score.count));
    point.set_score(score.score);
  }
  last.set_quality(result.found.quality);
  last.set_method(EncodeEnum<v1::ClusterMethod>(result.plan.options.method));
  last.set_s(static_cast<int>(result.found.s));
  last.set_seed(options.seed);
  last.set_sample_size(static_cast<int64_t>(result.plan.sample.size()));
  Encode(result.found.stats, stopwatch.Seconds(), *last.mutable_report());
  Encode(view, options.comparison, *last.mutable_settings());
  return replies.Send();
}

}  // namespace warpkin::server::handlers
