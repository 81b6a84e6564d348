#include "client/base/describe.h"

#include <set>
#include <utility>

#include "client/base/text.h"
#include "fmt/core.h"

namespace warpkin {

std::string Describe(const Comparison& comparison) { return Printable(comparison.description); }

std::string Describe(const Settings& settings) { return Printable(settings.description); }

std::string Describe(const Graph& graph) {
  return fmt::format("s {} over {}; {}", graph.s, Describe(graph.comparison),
                     FormatBytes(graph.memory_bytes));
}

std::string Contents(const Collection& collection) {
  return Counted(collection.series_count,
                 collection.kind == CollectionKind::kSeries ? "series" : "recording");
}

std::string Describe(const Trial& trial) {
  std::string all = fmt::format("{} in {}", Counted(trial.labelled_count, "labelled series"),
                                Counted(trial.class_count, "class"));
  if (!trial.sampled) return all;
  return fmt::format("a sample of {} (seed {}) of {}", FormatCount(trial.query_count), trial.seed,
                     all);
}

std::string_view NameOf(Normalize normalize) {
  if (normalize == Normalize::kZ) return "z";
  return normalize == Normalize::kCenter ? "center" : "none";
}

std::vector<Candidate> BestOfEachMeasure(const std::vector<Candidate>& candidates) {
  std::set<std::pair<std::string, Normalize>> seen;
  std::vector<Candidate> best;
  for (const Candidate& candidate : candidates) {
    if (seen.emplace(candidate.comparison.measure, candidate.normalize).second) {
      best.push_back(candidate);
    }
  }
  return best;
}

}  // namespace warpkin
