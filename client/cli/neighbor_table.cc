#include "client/cli/neighbor_table.h"

#include <cstddef>
#include <map>

#include "client/base/text.h"
#include "client/cli/render/chart.h"
#include "client/cli/render/table.h"

namespace warpkin::cli {
namespace {

constexpr size_t kSeriesPerCall = 128;

struct Preview {
  std::string label;
  std::string shape;
};
using Previews = std::map<std::string, Preview>;

absl::Status Fetch(const Client& client, const std::string& collection, Previews& previews) {
  for (auto next = previews.begin(); next != previews.end();) {
    std::vector<std::string> ids;
    for (; next != previews.end() && ids.size() < kSeriesPerCall; ++next)
      ids.push_back(next->first);
    const absl::StatusOr<std::vector<Series>> all = client.Get(collection, ids);
    // A series was deleted since the search. The answer stands, without these pictures.
    if (absl::IsNotFound(all.status())) continue;
    WK_RETURN_IF_ERROR(all.status());
    for (const Series& series : *all) previews[series.id] = {series.label, Shape(series.values)};
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> RenderNeighbors(const Client& client, const std::string& collection,
                                            std::span<const SearchResult> answers, bool snn) {
  Previews previews;
  for (const SearchResult& answer : answers) {
    if (answer.shape.empty()) previews.try_emplace(answer.named.name);
    for (const Neighbor& neighbor : answer.neighbors) previews.try_emplace(neighbor.id);
  }
  WK_RETURN_IF_ERROR(Fetch(client, collection, previews));

  Table table({{"", Table::kRight},
               {"id"},
               {"label"},
               {"distance", Table::kRight},
               {"shared", Table::kRight},
               {"primary", Table::kRight},
               {"shape"}});
  for (const SearchResult& answer : answers) {
    const Preview preview = answer.shape.empty() ? previews[answer.named.name]
                                                 : Preview{answer.named.label, answer.shape};
    table.Add({"query", answer.named.name, preview.label, "", "", "", preview.shape});
    size_t rank = 0;
    for (const Neighbor& neighbor : answer.neighbors) {
      ++rank;
      table.Add({FormatCount(rank), neighbor.id, neighbor.label, FormatReal(neighbor.distance),
                 snn ? FormatCount(neighbor.shared) : "",
                 snn ? FormatReal(neighbor.primary_distance) : "", previews[neighbor.id].shape});
    }
    if (rank == 0) table.Add({"", "(no neighbour)"});
    table.Add({});
  }
  return table.Render();
}

}  // namespace warpkin::cli
