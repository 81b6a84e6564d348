#include "core/snn/graph_editor.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "common/status_macros.h"
#include "core/base/slices.h"
#include "core/base/yielding.h"
#include "core/knn/search.h"
#include "core/snn/primary.h"
#include "core/snn/reverse_search.h"

namespace warpkin::core {
namespace {

// Queries in one search. A reverse search may return the whole collection for each.
constexpr size_t kReverseBatch = 16;
constexpr size_t kListBatch = 512;

std::vector<Query> QueriesOf(const Graph& graph, std::span<const NodeId> nodes) {
  std::vector<Query> queries;
  queries.reserve(nodes.size());
  for (const NodeId node : nodes) queries.push_back(Query::Stored(graph.series(node)));
  return queries;
}

}  // namespace

GraphEditor::GraphEditor(Graph graph, const Snapshot& next, const WholeCollection* whole,
                         SearchStats& stats, Job& job)
    : graph_(std::move(graph)),
      whole_(whole),
      stats_(stats),
      job_(job),
      is_edited_(graph_.node_limit()),
      is_unlinked_(graph_.node_limit()) {
  graph_.snapshot_ = next;
  if (whole == nullptr) return;
  graph_.stamp_ = whole->stamp();
  while (graph_.stand_ins_.size() < Graph::kIdBuckets) graph_.stand_ins_.Append();
}

NodeId GraphEditor::NewNode() {
  if (graph_.unused_.empty()) {
    graph_.unused_.push_back(static_cast<NodeId>(graph_.node_limit()));
    graph_.nodes_.Append();
    graph_.reverse_neighbors_.Append();
    is_edited_.push_back(false);
    is_unlinked_.push_back(false);
  }
  const NodeId node = graph_.unused_.back();
  graph_.unused_.pop_back();
  return node;
}

NodeId GraphEditor::NodeFor(const Series& series) {
  if (whole_ == nullptr) return graph_.NodeOf(series);
  if (const std::optional<NodeId> known = graph_.Find(series.id)) return *known;
  const auto stand_in = std::make_shared<const Series>(Series{{.id = series.id}, {}});
  const NodeId node = NewNode();
  graph_.nodes_.Edit(node).series = stand_in.get();
  graph_.stand_ins_.Edit(Graph::BucketOf(series.id))[stand_in->id] = {node, stand_in};
  ++graph_.stand_in_count_;
  return node;
}

std::vector<Neighbor>& GraphEditor::EditList(NodeId node) {
  std::vector<Neighbor>& list = graph_.nodes_.Edit(node).neighbors;
  if (is_edited_[node]) return list;
  is_edited_[node] = true;
  edited_.push_back(node);
  for (const Neighbor& neighbor : list) {
    if (!is_unlinked_[neighbor.node]) unlinked_.push_back(neighbor.node);
    is_unlinked_[neighbor.node] = true;
  }
  return list;
}

void GraphEditor::Bind(NodeId node, const Series& series) {
  graph_.nodes_.Edit(node).series = &series;
  graph_.ids_.Edit(Graph::BucketOf(series)).emplace(&series, node);
}

NodeId GraphEditor::Unbind(const Series& series) {
  return graph_.ids_.Edit(Graph::BucketOf(series)).extract(&series).mapped();
}

absl::StatusOr<GraphEditor::Changes> GraphEditor::Relabel(const Snapshot::Changes& changes) {
  Changes others;
  absl::flat_hash_set<const Series*> successors;
  successors.reserve(std::min(changes.removed.size(), changes.added.size()));
  for (const SeriesPtr& old : changes.removed) {
    WK_RETURN_IF_ERROR(job_.Poll());
    const SeriesPtr successor = graph_.snapshot().Find(old->id);
    if (successor && successor->values.data == old->values.data) {
      Bind(Unbind(*old), *successor);
      successors.insert(successor.get());
    } else {
      others.removed.push_back(old.get());
    }
  }
  WK_RETURN_IF_ERROR(ForEachIndex(changes.added.size(), job_, [&](size_t i) {
    const Series* series = changes.added[i].get();
    if (!successors.contains(series)) others.added.push_back(series);
  }));
  return others;
}

absl::StatusOr<std::vector<NodeId>> GraphEditor::Remove(
    std::span<const Series* const> removed, std::span<const std::string> removed_elsewhere) {
  for (const Series* series : removed) {
    WK_RETURN_IF_ERROR(job_.Poll());
    const NodeId node = Unbind(*series);
    EditList(node);
    graph_.nodes_.Edit(node) = {};
    removed_.push_back(node);
  }
  for (const std::string& id : removed_elsewhere) {
    WK_RETURN_IF_ERROR(job_.Poll());
    const size_t bucket = Graph::BucketOf(id);
    if (!graph_.stand_ins_[bucket].contains(id)) continue;
    const NodeId node = graph_.stand_ins_[bucket].at(id).node;
    graph_.nodes_.Edit(node) = {};
    graph_.stand_ins_.Edit(bucket).erase(id);
    --graph_.stand_in_count_;
    removed_.push_back(node);
  }
  std::vector<NodeId> to_search;
  for (const NodeId node : removed_) {
    WK_RETURN_IF_ERROR(job_.Poll());
    for (const ReverseNeighbor& reverse : graph_.reverse_neighbors(node)) {
      if (is_edited_[reverse.node]) continue;
      EditList(reverse.node).clear();
      to_search.push_back(reverse.node);
    }
  }
  return to_search;
}

absl::StatusOr<std::vector<NodeId>> GraphEditor::Add(std::span<const Series* const> added) {
  std::vector<NodeId> nodes(added.size());
  WK_RETURN_IF_ERROR(ForEachIndex(added.size(), job_, [&](size_t i) {
    nodes[i] = NewNode();
    Bind(nodes[i], *added[i]);
  }));
  return nodes;
}

void GraphEditor::Offer(NodeId owner, const Neighbor& candidate) {
  const auto nearer = [&](const Neighbor& a, const Neighbor& b) {
    return HitLess({.series = &graph_.series(a.node), .distance = a.distance},
                   {.series = &graph_.series(b.node), .distance = b.distance});
  };
  const std::span<const Neighbor> current = graph_.neighbors(owner);
  const bool full = current.size() == graph_.s();
  if (full && !nearer(candidate, current.back())) return;
  std::vector<Neighbor>& list = EditList(owner);
  if (full) list.pop_back();
  list.insert(std::upper_bound(list.begin() + 1, list.end(), candidate, nearer), candidate);
}

absl::Status GraphEditor::OfferToOthers(std::span<const Series* const> added) {
  if (added.empty() || graph_.s() == 1) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(const ReverseSearch search, ReverseSearch::Create(graph_, job_));
  return ForEachSlice(added, kReverseBatch, [&](auto batch) {
    std::vector<Query> queries;
    std::vector<NodeId> nodes;
    for (const Series* series : batch) {
      queries.push_back({.values = series->values.view()});
      nodes.push_back(NodeFor(*series));
    }
    const auto offer = [&](size_t query, Hit hit) {
      Offer(graph_.NodeOf(*hit.series), {.node = nodes[query], .distance = hit.distance});
    };
    return search.Run(queries, offer, stats_, job_);
  });
}

absl::Status GraphEditor::SearchLists(std::span<const NodeId> nodes, const Progress& progress) {
  size_t done = 0;
  return ForEachSlice(nodes, kListBatch, [&](std::span<const NodeId> batch) -> absl::Status {
    if (progress) progress(done, nodes.size());
    done += batch.size();
    const Corpus corpus = whole_ != nullptr ? whole_->NewCorpus() : Corpus(graph_.snapshot());
    WK_ASSIGN_OR_RETURN(
        const std::vector<Answer> answers,
        Neighborhoods(corpus, graph_.comparison(), graph_.s(), QueriesOf(graph_, batch), job_));
    for (size_t i = 0; i < batch.size(); ++i) {
      WK_RETURN_IF_ERROR(job_.Poll());
      stats_ += answers[i].stats;
      std::vector<Neighbor>& list = EditList(batch[i]);
      list.reserve(answers[i].hits.size());
      for (const Hit& hit : answers[i].hits) {
        list.push_back({.node = NodeFor(*hit.series), .distance = hit.distance});
      }
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<GraphPtr> GraphEditor::Finish() && {
  // Counted first, so that each reverse list is allocated once and at its final size.
  std::vector<uint32_t> gains(graph_.node_limit());
  for (const NodeId owner : edited_) {
    WK_RETURN_IF_ERROR(job_.Poll());
    for (const Neighbor& neighbor : graph_.neighbors(owner)) {
      const bool first_gain = gains[neighbor.node] == 0;
      if (first_gain && !is_unlinked_[neighbor.node]) unlinked_.push_back(neighbor.node);
      ++gains[neighbor.node];
    }
  }
  std::vector<std::vector<ReverseNeighbor>*> lists(graph_.node_limit());
  for (const NodeId node : unlinked_) {
    WK_RETURN_IF_ERROR(job_.Poll());
    std::vector<ReverseNeighbor>& list = graph_.reverse_neighbors_.Edit(node);
    std::erase_if(list, [&](const ReverseNeighbor& reverse) { return is_edited_[reverse.node]; });
    list.reserve(list.size() + gains[node]);
    lists[node] = &list;
  }
  for (const NodeId owner : edited_) {
    WK_RETURN_IF_ERROR(job_.Poll());
    uint32_t rank = 0;
    for (const Neighbor& neighbor : graph_.neighbors(owner)) {
      lists[neighbor.node]->push_back({.node = owner, .rank = rank});
      ++rank;
    }
  }
  graph_.unused_.insert(graph_.unused_.end(), removed_.begin(), removed_.end());
  return std::make_shared<const Graph>(std::move(graph_));
}

}  // namespace warpkin::core
