#include "client/report/discovery_report.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "client/base/describe.h"
#include "client/base/text.h"
#include "client/report/cluster_picture.h"
#include "client/report/discovery_pictures.h"
#include "client/report/recording_figures.h"
#include "common/status_macros.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

constexpr int kMotifs = 3;
constexpr int kAnomalies = 6;
constexpr int kOccurrences = 20;

// Adds the columns for one item of each row. Their keys start with `prefix`.
void AddItemColumns(DataTable& table, const std::string& prefix, std::string heading,
                    const Coverage& coverage, const std::vector<const Match*>& items) {
  const bool timed =
      std::ranges::any_of(items, [](const Match* item) { return item->start_time.has_value(); });
  table.columns.push_back({prefix + "id", std::move(heading)});
  if (coverage.length > 0) table.columns.push_back({prefix + "start", "Start"});
  if (timed) table.columns.push_back({prefix + "start_time", "Time"});
  for (size_t i = 0; i < items.size(); ++i) {
    std::vector<Cell>& row = table.rows[i];
    row.emplace_back(items[i]->id);
    if (coverage.length > 0) row.push_back(Whole(items[i]->start));
    if (timed) row.emplace_back(items[i]->start_time ? SpellStart(*items[i]) : "");
  }
}

// A row for each finding: its rank, its distance, and the two items that `first` and `second` pick.
template <class Finding>
DataTable TableOf(std::string key, const std::vector<Finding>& findings, const Coverage& coverage,
                  Match Finding::* first, Match Finding::* second, const std::string& role) {
  DataTable table{std::move(key), {{"rank", ""}, {"distance", "Distance"}}};
  std::vector<const Match*> firsts;
  std::vector<const Match*> seconds;
  for (const Finding& finding : findings) {
    table.rows.push_back(
        {Whole(table.rows.size() + 1), {FormatReal(finding.distance), finding.distance}});
    firsts.push_back(&(finding.*first));
    seconds.push_back(&(finding.*second));
  }
  AddItemColumns(table, "", coverage.length > 0 ? "Recording" : "Series", coverage, firsts);
  AddItemColumns(table, "other_", role, coverage, seconds);
  return table;
}

void AddNote(Page& page, const Coverage& coverage) {
  if (coverage.note.empty()) return;
  page.Note(fmt::format("Note: {}.{}", coverage.note,
                        coverage.length_suggested ? " --length sets another." : ""));
}

absl::Status AddClusters(Page& page, const RemoteCollection& remote, const Comparison& comparison) {
  WK_ASSIGN_OR_RETURN(
      const Clustering found,
      remote.client.Cluster(remote.name, {.comparison = comparison}, remote.progress));
  page.Section("Clusters: what kinds there are");
  page.Paragraph(DescribeClusters(found) +
                 ". Quality is the members' mean silhouette: 1 is a cluster well apart, and 0 one "
                 "that overlaps another.");
  DataTable table{"clusters",
                  {{"cluster", "Cluster"},
                   {"size", "Size"},
                   {"quality", "Quality"},
                   {"representative", "Representative"}}};
  for (const SeriesCluster& cluster : found.clusters) {
    table.rows.push_back({Whole(table.rows.size()), Whole(cluster.ids.size()),
                          Fixed(cluster.quality, 2), cluster.representative});
  }
  page.Add(table);
  WK_ASSIGN_OR_RETURN(const auto figures, ClusterFigures(remote.client, remote.name, found));
  page.Add({Grid(figures, found.settings.channels == 2 ? 2 : kCloseUpColumns)});
  return absl::OkStatus();
}

absl::Status AddMotifs(Page& page, const RemoteCollection& remote, const Motifs& found) {
  page.Section("Motifs: what repeats");
  page.Paragraph(
      found.coverage.length == 0
          ? "The closest pairs of series. A distance near 0 is a duplicate."
          : fmt::format("The closest pairs of stretches of {} points that do not overlap. Lower "
                        "marks are up to {} more occurrences, within twice the pair's distance.",
                        FormatCount(found.coverage.length), kOccurrences));
  AddNote(page, found.coverage);
  if (found.motifs.empty()) return absl::OkStatus();
  page.Add(TableOf("motifs", found.motifs, found.coverage, &Motif::a, &Motif::b, "And"));
  WK_ASSIGN_OR_RETURN(Figure figure, DrawMotifs(remote.client, remote.name, found));
  page.Add({std::move(figure)});
  return absl::OkStatus();
}

absl::Status AddAnomalies(Page& page, const RemoteCollection& remote, const Anomalies& found) {
  page.Section("Anomalies: what is unusual");
  page.Paragraph(
      "What lies farthest from everything else, under its nearest neighbour. Something always "
      "comes first, so look for distances that stand well above the rest.");
  if (found.coverage.settings.normalize == Normalize::kZ) {
    page.Paragraph(
        "Under normalize z, level and size do not count, so plain noise can come first. "
        "If they matter, change it with 'warpkin update --normalize none'.");
  }
  AddNote(page, found.coverage);
  if (found.anomalies.empty()) return absl::OkStatus();
  page.Add(TableOf("anomalies", found.anomalies, found.coverage, &Anomaly::item, &Anomaly::neighbor,
                   "Neighbour"));
  WK_ASSIGN_OR_RETURN(Figure figure, DrawAnomalies(remote.client, remote.name, found));
  page.Add({std::move(figure)});
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<bool> HasClasses(const RemoteCollection& remote) {
  WK_ASSIGN_OR_RETURN(const Collection collection, remote.client.GetCollection(remote.name));
  if (collection.kind != CollectionKind::kSeries) return false;
  Filter::LabelIn seen{{""}};
  for (int classes = 0; classes < 2; ++classes) {
    std::vector<SeriesInfo> other;
    const Filter unseen{Filter::None{{Filter{seen}}}};
    WK_RETURN_IF_ERROR(remote.client.List(remote.name, unseen, SinkInto(other), /*limit=*/1));
    if (other.empty()) return false;
    seen.labels.push_back(other.front().label);
  }
  return true;
}

absl::StatusOr<Page> DiscoverIn(const RemoteCollection& remote, DiscoveryOptions options) {
  const Client& client = remote.client;
  WK_ASSIGN_OR_RETURN(const Collection collection, client.GetCollection(remote.name));
  const bool of_series = collection.kind == CollectionKind::kSeries;
  if (collection.series_count == 0) {
    return absl::FailedPreconditionError("the collection is empty, so there is nothing to report");
  }
  options.k = kMotifs;
  WK_ASSIGN_OR_RETURN(
      const Motifs motifs,
      client.FindMotifs(remote.name, {options, of_series ? 0 : kOccurrences}, remote.progress));
  options.k = kAnomalies;
  if (!of_series) options.length = motifs.coverage.length;
  WK_ASSIGN_OR_RETURN(const Anomalies anomalies,
                      client.FindAnomalies(remote.name, {options}, remote.progress));

  Page page("Warpkin report on " + remote.name);
  page.Paragraph(fmt::format(
      "{} ({}). {}", Contents(collection), Describe(motifs.coverage.settings),
      of_series ? "With labels of two classes or more, this page would compare the measures."
                : "To cluster days or windows, make series of them with 'warpkin split'."));
  if (of_series) WK_RETURN_IF_ERROR(AddClusters(page, remote, options.comparison));
  WK_RETURN_IF_ERROR(AddMotifs(page, remote, motifs));
  WK_RETURN_IF_ERROR(AddAnomalies(page, remote, anomalies));
  return page;
}

}  // namespace warpkin::report
