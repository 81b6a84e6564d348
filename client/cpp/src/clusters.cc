// Clustering series.
#include <array>
#include <utility>
#include <vector>

#include "client/cpp/src/connection.h"
#include "client/cpp/src/convert.h"
#include "common/status_macros.h"

namespace warpkin {

template <>
inline constexpr auto kWireValues<ClusterMethod> =
    std::array{std::pair{ClusterMethod::kSnn, v1::CLUSTER_METHOD_SNN},
               std::pair{ClusterMethod::kKMeans, v1::CLUSTER_METHOD_KMEANS}};

namespace {

absl::Status TakeClusters(const v1::ClusterResponse& wire, std::vector<SeriesCluster>& clusters) {
  for (const v1::SeriesCluster& cluster : wire.clusters()) {
    if (cluster.channels() < 1) return MalformedReply();
    clusters.push_back({.representative = cluster.representative(),
                        .average = {ToVector(cluster.average()), cluster.channels()},
                        .quality = cluster.quality()});
  }
  if (wire.memberships_size() != wire.ids_size() || wire.distances_size() != wire.ids_size()) {
    return MalformedReply();
  }
  for (int i = 0; i < wire.ids_size(); ++i) {
    const auto number = static_cast<size_t>(wire.memberships(i));
    if (number >= clusters.size()) return MalformedReply();
    clusters[number].ids.push_back(wire.ids(i));
    clusters[number].distances.push_back(wire.distances(i));
  }
  return absl::OkStatus();
}

void TakeSummary(const v1::ClusterResponse& wire, Clustering& result) {
  for (const v1::ClusterCountScore& score : wire.curve()) {
    result.curve.push_back({score.cluster_count(), score.score()});
  }
  result.quality = wire.quality();
  result.method = DecodeEnum<ClusterMethod>(wire.method()).value_or(ClusterMethod::kSnn);
  result.s = wire.s();
  result.sample_size = wire.sample_size();
  result.seed = wire.seed();
  result.report = Decode(wire.report());
  result.settings = Decode(wire.settings());
  for (SeriesCluster& cluster : result.clusters) {
    cluster.average.channel_names = ChannelNamesOf(wire.settings());
  }
}

}  // namespace

absl::StatusOr<Clustering> Client::Cluster(std::string_view collection,
                                           const ClusterOptions& options,
                                           const ProgressSink& progress) const {
  auto request = RequestFor<v1::ClusterRequest>(collection);
  if (options.cluster_count) request.set_cluster_count(*options.cluster_count);
  if (options.method) request.set_method(EncodeEnum(*options.method));
  Encode(options.comparison, *request.mutable_comparison());
  EncodeFilter(options.filter, request);
  if (options.s) request.set_s(*options.s);
  request.set_seed(options.seed);
  Clustering result;
  const auto take = [&](const v1::ClusterResponse& response) {
    if (response.has_progress()) return Notify(progress, response.progress());
    WK_RETURN_IF_ERROR(TakeClusters(response, result.clusters));
    if (response.has_settings()) TakeSummary(response, result);
    return absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(connection_->Download(&Connection::Stub::Cluster, request, take));
  if (result.clusters.empty()) return MalformedReply();
  return result;
}

}  // namespace warpkin
