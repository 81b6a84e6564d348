#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/base/json.h"
#include "client/base/text.h"
#include "client/cli/command.h"
#include "client/cli/plot.h"
#include "client/cli/render/chart.h"
#include "client/cli/render/replies.h"
#include "client/cli/render/table.h"
#include "client/cli/shared_flags.h"
#include "client/report/cluster_picture.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

const Choices<ClusterMethod> kMethodChoices = {{"snn", ClusterMethod::kSnn},
                                               {"kmeans", ClusterMethod::kKMeans}};

// The few best numbers of clusters. --json and --plot have all.
std::string RenderEvidence(const Clustering& clustering) {
  constexpr size_t kShown = 6;
  std::vector<ClusterCountScore> best = clustering.curve;
  if (best.empty()) return "There are too few different series to choose a number of clusters.\n";
  std::ranges::sort(best, {}, [](const ClusterCountScore& one) {
    return std::pair(-one.score, one.cluster_count);
  });
  best.resize(std::min(best.size(), kShown));
  Table table({{"clusters", Table::kRight}, {"score", Table::kRight}, {""}});
  for (const ClusterCountScore& one : best) {
    table.Add(
        {std::to_string(one.cluster_count), fmt::format("{:.3f}", one.score), Bar(one.score, 30)});
  }
  return fmt::format("The best numbers of clusters, of {} tried; --clusters takes another:\n{}",
                     clustering.curve.size(), table.Render(2));
}

std::string Render(const Clustering& clustering) {
  Table table({{"cluster", Table::kRight},
               {"size", Table::kRight},
               {"quality", Table::kRight},
               {"representative"},
               {"average"}});
  for (size_t number = 0; number < clustering.clusters.size(); ++number) {
    const SeriesCluster& cluster = clustering.clusters[number];
    table.Add({std::to_string(number), FormatCount(cluster.ids.size()),
               fmt::format("{:.2f}", cluster.quality), cluster.representative,
               Shape(cluster.average)});
  }
  return fmt::format("{} ({}), in {}:\n{}", report::DescribeClusters(clustering),
                     Describe(clustering.settings), FormatSeconds(clustering.report.seconds),
                     table.Render(2));
}

void WriteClustering(Json& json, const Clustering& clustering) {
  json.Array("clusters");
  for (const SeriesCluster& cluster : clustering.clusters) {
    json.Object()
        .Field("size", cluster.ids.size())
        .Field("quality", cluster.quality)
        .Field("representative", cluster.representative)
        .Field("ids", cluster.ids)
        .Field("distances", cluster.distances);
    WriteValues(json.Object("average"), cluster.average);
    json.EndObject().EndObject();
  }
  json.EndArray().Array("curve");
  for (const ClusterCountScore& one : clustering.curve) {
    json.Object().Field("cluster_count", one.cluster_count).Field("score", one.score).EndObject();
  }
  json.EndArray()
      .Field("quality", clustering.quality)
      .Field("method", WordFor(kMethodChoices, clustering.method))
      .Field("s", clustering.s)
      .Field("sample_size", clustering.sample_size)
      .Field("seed", clustering.seed);
  WriteStats(json, clustering.report);
  WriteSettings(json, clustering.settings);
}

class ClusterCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    AddCollectionName(flags, name_);
    flags.Add("-k,--clusters", &options_.cluster_count, "How many (default: chosen from the data)")
        .Value("K");
    flags.AddChoice("--method", kMethodChoices, &options_.method,
                    "Shared nearest neighbours, the default, or k-means");
    AddWhereFlag(flags, options_.filter);
    flags.Add("--tag", &tag_, "Store each series' cluster number as this tag").Value("KEY");
    plot_.Declare(flags, "Draw each cluster's average and members");
    flags.Add("--snn", &options_.s, "The size of a neighbourhood (default: chosen)").Value("S");
    flags.Add("--seed", &options_.seed, "Decides the random choices (default 0)").Value("N");
    AddComparisonFlags(flags, options_.comparison);
    flags.Example("What kinds of day are there?", "cluster days --plot days.svg");
    flags.Example("Four clusters, kept for filters such as --where 'kind = 2'",
                  "cluster days --clusters 4 --tag kind");
  }

  absl::Status Run(Context& context) override {
    WK_ASSIGN_OR_RETURN(const Client client, context.Connect());
    if (tag_) WK_RETURN_IF_ERROR(CheckTag(client, *tag_));
    WK_ASSIGN_OR_RETURN(const Clustering clustering,
                        client.Cluster(name_, options_, context.ShowProgress()));
    Json json;
    if (context.json()) WriteClustering(json, clustering);
    const std::string evidence = options_.cluster_count ? "" : "\n" + RenderEvidence(clustering);
    context.PrintEither(json, Render(clustering) + evidence);
    if (tag_) WK_RETURN_IF_ERROR(Tag(context, client, *tag_, clustering));
    if (!plot_.wanted()) return absl::OkStatus();
    WK_ASSIGN_OR_RETURN(const std::string picture, report::DrawClusters(client, name_, clustering));
    return plot_.Write(context, picture);
  }

 private:
  // Tags no series, so that a read-only key or a bad name is refused before the long work.
  absl::Status CheckTag(const Client& client, const std::string& key) const {
    return client.RelabelWhere(name_, {Filter::Any{}}, {.tags = {{key, 0.0}}}).status();
  }

  absl::Status Tag(Context& context, const Client& client, const std::string& key,
                   const Clustering& clustering) const {
    std::vector<LabelChange> changes;
    for (size_t number = 0; number < clustering.clusters.size(); ++number) {
      for (const std::string& id : clustering.clusters[number].ids) {
        changes.push_back({.id = id, .tags = {{key, static_cast<double>(number)}}});
      }
    }
    WK_ASSIGN_OR_RETURN(
        const RelabelResult result,
        client.Relabel(name_, SourceOf(std::move(changes)), /*ignore_missing=*/true));
    context.Note(fmt::format("stored the cluster of {} as the tag {}",
                             Counted(result.changed + result.unchanged, "series"), key));
    return absl::OkStatus();
  }

  std::string name_;
  ClusterOptions options_;
  std::optional<std::string> tag_;
  PlotFile plot_;
};

}  // namespace

std::unique_ptr<Command> MakeCluster() { return std::make_unique<ClusterCommand>(); }

}  // namespace warpkin::cli
