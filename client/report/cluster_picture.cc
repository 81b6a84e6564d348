#include "client/report/cluster_picture.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "client/base/describe.h"
#include "client/base/text.h"
#include "client/base/values.h"
#include "client/report/line_chart.h"
#include "client/report/trace.h"
#include "common/status_macros.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

constexpr size_t kMostClusters = 24;
constexpr size_t kMostMembers = 10;
constexpr int kColumns = 3;  // Also the most channels.
constexpr int kWidth = 340;
constexpr int kHeight = 140;

int ShownChannels(const Clustering& clustering) {
  return std::min(clustering.clusters.front().average.channels, kColumns);
}

// Members from all over the cluster, and last its representative.
absl::StatusOr<std::vector<Values>> FetchMembers(const Client& client, std::string_view collection,
                                                 const SeriesCluster& cluster) {
  std::vector<Values> members;
  const size_t count = std::min(cluster.ids.size(), kMostMembers);
  for (size_t i = 0; i <= count; ++i) {
    const std::string& id =
        i < count ? cluster.ids[i * cluster.ids.size() / count] : cluster.representative;
    WK_ASSIGN_OR_RETURN(Prepared member, client.Prepare(collection, {.id = id}));
    if (member.values.channels != cluster.average.channels) {
      return absl::AbortedError("a series was replaced while it was being drawn");
    }
    members.push_back(std::move(member.values));
  }
  return members;
}

LineChart ClusterChart(const SeriesCluster& cluster, size_t number,
                       const std::vector<Values>& members, int channel) {
  LineChart chart{.title = fmt::format("Cluster {}: {}, quality {:.2f}", number,
                                       Counted(cluster.ids.size(), "series"), cluster.quality),
                  .x = {.whole = true},
                  .y = {.label = ChannelTitle(cluster.average, channel)},
                  .width = kWidth,
                  .height = kHeight};
  for (const Values& member : members) {
    chart.curves.push_back({"", TraceOf(member.channel(channel)), "#cccccc", Stroke::kThin});
  }
  chart.curves.back().name = cluster.representative;
  chart.curves.back().color = kInk;
  chart.curves.push_back(
      {"average", TraceOf(cluster.average.channel(channel)), Color(number), Stroke::kBold});
  return chart;
}

// Gives every `stride`-th chart from `first` on the same y axis, so that their shapes compare.
void ShareRange(std::vector<LineChart>& charts, size_t first, size_t stride) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (size_t i = first; i < charts.size(); i += stride) {
    for (const Curve& curve : charts[i].curves) {
      for (const Point& point : curve.points) {
        low = std::min(low, point.y);
        high = std::max(high, point.y);
      }
    }
  }
  for (size_t i = first; low < high && i < charts.size(); i += stride) {
    charts[i].y.min = low;
    charts[i].y.max = high;
  }
}

LineChart EvidenceChart(const Clustering& clustering) {
  Curve tried{.color = kGray};
  Curve chosen{.name = "chosen", .color = Color(1), .stroke = Stroke::kDots};
  for (const ClusterCountScore& score : clustering.curve) {
    tried.points.push_back({static_cast<double>(score.cluster_count), score.score});
    if (score.cluster_count == std::ssize(clustering.clusters))
      chosen.points = {tried.points.back()};
  }
  return {.title = "The evidence for each number",
          .x = {.label = "clusters", .whole = true},
          .y = {.label = "score", .min = 0, .max = 1},
          .curves = {std::move(tried), std::move(chosen)},
          .width = kWidth,
          .height = kHeight};
}

}  // namespace

std::string DescribeClusters(const Clustering& clustering) {
  size_t series = 0;
  for (const SeriesCluster& cluster : clustering.clusters) series += cluster.ids.size();
  std::string method = fmt::format("shared nearest neighbours with s {}", clustering.s);
  if (std::cmp_less(clustering.sample_size, series)) {
    method += " among " + FormatCount(clustering.sample_size);
  }
  if (clustering.method == ClusterMethod::kKMeans) method = "k-means";
  return fmt::format("{} of {}, by {}", Counted(clustering.clusters.size(), "cluster"),
                     Counted(series, "series"), method);
}

absl::StatusOr<std::vector<Figure>> ClusterFigures(const Client& client,
                                                   std::string_view collection,
                                                   const Clustering& clustering) {
  const int channels = ShownChannels(clustering);
  std::vector<LineChart> charts;
  for (size_t number = 0; number < std::min(clustering.clusters.size(), kMostClusters); ++number) {
    const SeriesCluster& cluster = clustering.clusters[number];
    WK_ASSIGN_OR_RETURN(const auto members, FetchMembers(client, collection, cluster));
    for (int channel = 0; channel < channels; ++channel) {
      charts.push_back(ClusterChart(cluster, number, members, channel));
    }
  }
  for (int channel = 0; channel < channels; ++channel) ShareRange(charts, channel, channels);
  if (clustering.curve.size() > 1) charts.push_back(EvidenceChart(clustering));
  std::vector<Figure> figures(charts.size());
  std::ranges::transform(charts, figures.begin(), [](const LineChart& one) { return Draw(one); });
  return figures;
}

absl::StatusOr<std::string> DrawClusters(const Client& client, std::string_view collection,
                                         const Clustering& clustering) {
  WK_ASSIGN_OR_RETURN(const auto figures, ClusterFigures(client, collection, clustering));
  const int channels = ShownChannels(clustering);
  const std::string shown = clustering.clusters.size() > kMostClusters
                                ? fmt::format("; the largest {} are shown", kMostClusters)
                                : "";
  const std::string heading = fmt::format("{}: {} ({}){}", collection, DescribeClusters(clustering),
                                          Describe(clustering.settings), shown);
  constexpr int kRoom = kColumns * kWidth;
  const Figure top{kRoom, 28, TextElement(10, 20, heading, kRoom - 20, R"(font-weight="bold")")};
  return ToSvg(Grid({top, Grid(figures, channels == 1 ? kColumns : channels)}, 1));
}

}  // namespace warpkin::report
