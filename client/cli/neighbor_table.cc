#include "client/cli/neighbor_table.h"

#include <cstddef>
#include <map>

#include "client/base/text.h"
#include "client/cli/render/chart.h"
#include "client/cli/render/table.h"

namespace warpkin::cli {
namespace {

constexpr size_t kSeriesPerCall = 128;

struct Look {
  std::string label;
  std::string shape;
};
using Looks = std::map<std::string, Look>;

absl::Status Fetch(const Client& client, const std::string& collection, Looks& looks) {
  for (auto next = looks.begin(); next != looks.end();) {
    std::vector<std::string> ids;
    for (; next != looks.end() && ids.size() < kSeriesPerCall; ++next) ids.push_back(next->first);
    const absl::StatusOr<std::vector<Series>> all = client.Get(collection, ids);
    // A series was deleted since the search. The answer stands, without these pictures.
    if (absl::IsNotFound(all.status())) continue;
    WK_RETURN_IF_ERROR(all.status());
    for (const Series& series : *all) looks[series.id] = {series.label, Shape(series.values)};
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> RenderNeighbors(const Client& client, const std::string& collection,
                                            std::span<const Searched> answers, bool snn) {
  Looks looks;
  for (const Searched& answer : answers) {
    if (answer.shape.empty()) looks.try_emplace(answer.asked.name);
    for (const Neighbor& neighbor : answer.neighbors) looks.try_emplace(neighbor.id);
  }
  WK_RETURN_IF_ERROR(Fetch(client, collection, looks));

  Table table({{"", Table::kRight},
               {"id"},
               {"label"},
               {"distance", Table::kRight},
               {"shared", Table::kRight},
               {"primary", Table::kRight},
               {"shape"}});
  for (const Searched& answer : answers) {
    const Look look =
        answer.shape.empty() ? looks[answer.asked.name] : Look{answer.asked.label, answer.shape};
    table.Add({"query", answer.asked.name, look.label, "", "", "", look.shape});
    size_t rank = 0;
    for (const Neighbor& neighbor : answer.neighbors) {
      table.Add({FormatCount(++rank), neighbor.id, neighbor.label, FormatReal(neighbor.distance),
                 snn ? FormatCount(neighbor.shared) : "",
                 snn ? FormatReal(neighbor.primary_distance) : "", looks[neighbor.id].shape});
    }
    if (rank == 0) table.Add({"", "(no neighbour)"});
    table.Add({});
  }
  return table.Render();
}

}  // namespace warpkin::cli
