#include <algorithm>
#include <limits>
#include <utility>

#include "common/status_macros.h"
#include "core/base/yielding.h"
#include "core/eval/evaluate.h"
#include "core/eval/scoring.h"
#include "core/snn/overlap.h"
#include "core/snn/search.h"

namespace warpkin::core {
namespace {

constexpr uint32_t kUnlabelled = std::numeric_limits<uint32_t>::max();

// How many labelled series share each number of neighbours with one query.
struct SharedCounts {
  // Starts with everybody at 0.
  SharedCounts(size_t max_shared, size_t class_size, size_t labelled)
      : within(max_shared + 1),
        between(max_shared + 1),
        positives(class_size),
        negatives(labelled - class_size) {
    within[0] = positives;
    between[0] = negatives;
  }

  void Move(bool same_class, size_t from, size_t to) {
    std::vector<uint64_t>& counts = same_class ? within : between;
    --counts[from];
    ++counts[to];
  }

  // As MeanAuc::Add counts them, when nobody shares more than `s`.
  uint64_t HalfWins(size_t s) const {
    uint64_t half_wins = 0;
    uint64_t nearer = 0;
    for (size_t unshared = 0; unshared <= s; ++unshared) {
      const size_t shared = s - unshared;
      half_wins += between[shared] * (2 * nearer + within[shared]);
      nearer += within[shared];
    }
    return half_wins;
  }

  std::vector<uint64_t> within;
  std::vector<uint64_t> between;
  size_t positives;
  size_t negatives;
};

// The classes of a plan, by node.
class NodeClasses {
 public:
  static absl::StatusOr<NodeClasses> Of(const Graph& graph, const EvaluationPlan& plan, Job& job) {
    WK_ASSIGN_OR_RETURN(Classes classes, Classes::Of(plan, job));
    NodeClasses nodes;
    nodes.of_node_.assign(graph.node_limit(), kUnlabelled);
    nodes.sizes_ = std::move(classes.sizes);
    nodes.labelled_ = plan.labelled.size();
    WK_RETURN_IF_ERROR(ForEachIndex(nodes.labelled_, job, [&](size_t i) {
      nodes.of_node_[graph.NodeOf(*plan.labelled[i])] = classes.of_labelled[i];
    }));
    return nodes;
  }

  bool Labelled(NodeId node) const { return of_node_[node] != kUnlabelled; }
  bool Same(NodeId a, NodeId b) const { return of_node_[a] == of_node_[b]; }
  SharedCounts StartCounts(NodeId query, size_t s) const {
    return {s, sizes_[of_node_[query]], labelled_};
  }

 private:
  std::vector<uint32_t> of_node_;
  std::vector<size_t> sizes_;
  size_t labelled_ = 0;
};

}  // namespace

absl::StatusOr<Evaluation> SnnEvaluate(const Graph& graph, size_t s, const EvaluationPlan& plan,
                                       const Progress& progress, Job& job) {
  WK_RETURN_IF_ERROR(graph.CheckServes(graph.comparison(), s));
  WK_ASSIGN_OR_RETURN(const NodeClasses classes, NodeClasses::Of(graph, plan, job));
  Evaluation evaluation{.histogram = {.bin_width = 1 / static_cast<double>(s),
                                      .within = std::vector<uint64_t>(s + 1),
                                      .between = std::vector<uint64_t>(s + 1)}};
  MeanAuc auc;

  const auto score = [&](size_t query, Record record, Job& worker) -> absl::Status {
    const Series& series = *plan.queries[query];
    const NodeId self = graph.NodeOf(series);
    WK_ASSIGN_OR_RETURN(auto overlaps, FindOverlaps(graph, graph.neighbors(self), s, worker));
    std::erase_if(overlaps, [&](const Overlap& overlap) {
      return overlap.node == self || !classes.Labelled(overlap.node);
    });
    SharedCounts counts = classes.StartCounts(self, s);
    counts.Move(/*same_class=*/true, 0, s);  // The query ranks itself too.
    for (const Overlap& overlap : overlaps) {
      counts.Move(classes.Same(overlap.node, self), 0, overlap.shared);
    }
    SearchStats unused;
    WK_ASSIGN_OR_RETURN(const std::vector<SnnHit> nearest,
                        RankOverlaps(graph, Query::Stored(series), graph.neighbors(self),
                                     std::move(overlaps), /*k=*/1, unused, worker));
    const bool error = nearest.empty() || nearest.front().series->label != series.label;
    record([&] {
      evaluation.leave_one_out.Add(Outcome::Decided(error));
      auc.Add(counts.HalfWins(s), counts.positives, counts.negatives);
      --counts.within[s];
      for (size_t shared = 0; shared <= s; ++shared) {
        evaluation.histogram.within[s - shared] += counts.within[shared];
        evaluation.histogram.between[s - shared] += counts.between[shared];
      }
    });
    return absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(ForEachQuery(plan, progress, job, score));
  evaluation.mean_roc_auc = auc.Value();
  return evaluation;
}

absl::StatusOr<Sweep> SweepNeighborhoodSize(const Graph& graph, size_t max_s,
                                            const EvaluationPlan& plan, const Progress& progress,
                                            Job& job) {
  WK_RETURN_IF_ERROR(graph.CheckServes(graph.comparison(), max_s));
  WK_ASSIGN_OR_RETURN(const NodeClasses classes, NodeClasses::Of(graph, plan, job));
  std::vector<MeanAuc> aucs(max_s);

  const auto score = [&](size_t query, Record record, Job& worker) -> absl::Status {
    const NodeId self = graph.NodeOf(*plan.queries[query]);
    // A neighbour at rank i of the query and rank j of another is shared once s exceeds both.
    std::vector<std::vector<NodeId>> gains_at_rank(max_s);
    SharedCounts counts = classes.StartCounts(self, max_s);
    std::vector<uint32_t> shared(graph.node_limit());
    std::vector<uint64_t> half_wins(max_s);
    for (size_t rank = 0; rank < max_s; ++rank) {
      WK_RETURN_IF_ERROR(worker.Poll());
      for (const ReverseNeighbor& reverse :
           graph.reverse_neighbors(graph.neighbors(self)[rank].node)) {
        if (reverse.rank >= max_s || !classes.Labelled(reverse.node)) continue;
        gains_at_rank[std::max<size_t>(rank, reverse.rank)].push_back(reverse.node);
      }
      const std::vector<NodeId> gains = std::move(gains_at_rank[rank]);
      for (const NodeId node : gains) {
        counts.Move(classes.Same(node, self), shared[node], shared[node] + 1);
        ++shared[node];
      }
      half_wins[rank] = counts.HalfWins(rank + 1);
    }
    record([&] {
      for (size_t i = 0; i < max_s; ++i) {
        aucs[i].Add(half_wins[i], counts.positives, counts.negatives);
      }
    });
    return absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(ForEachQuery(plan, progress, job, score));
  Sweep sweep;
  for (size_t i = 0; i < max_s; ++i) {
    sweep.curve.push_back({.s = i + 1, .mean_roc_auc = aucs[i].Value()});
  }
  return sweep;
}

// No tie bears on s = 1, so that has a score, and a NaN never beats it.
size_t Sweep::BestS() const {
  NeighborhoodScore best = curve.front();
  for (const NeighborhoodScore& score : curve) {
    if (score.mean_roc_auc > best.mean_roc_auc) best = score;
  }
  return best.s;
}

}  // namespace warpkin::core
