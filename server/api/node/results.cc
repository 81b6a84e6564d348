#include "server/api/node/results.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/base/slices.h"
#include "server/api/decode.h"
#include "server/api/encode.h"
#include "server/api/node/questions.h"

namespace warpkin::server {
namespace {

using node::v1::AskResponse;
using node::v1::Result;

// Whether the results' counts come to the sizes of their lists.
bool AddsUp(const AskResponse& reply, size_t results) {
  uint64_t found = 0;
  uint64_t left_out = 0;
  for (const Result& result : reply.results()) {
    found += result.found();
    left_out += result.left_out();
  }
  const bool as_answers =
      std::cmp_equal(found, reply.neighbors_size()) && std::cmp_equal(left_out, reply.ties_size());
  const bool as_matches = std::cmp_equal(found + left_out, reply.matches_size());
  return std::cmp_equal(results, reply.results_size()) &&
         (reply.matches().empty() ? as_answers : as_matches);
}

absl::StatusOr<Result*> AddResult(size_t found, size_t left_out, NodeReplies& replies) {
  constexpr size_t kReportAndNoteBytes = 256;
  WK_RETURN_IF_ERROR(replies.MakeRoom(kReportAndNoteBytes));
  Result* result = replies.message().add_results();
  result->set_found(found);
  result->set_left_out(left_out);
  return result;
}

}  // namespace

core::SearchStats DecodeStats(const v1::Report& wire) {
  core::SearchStats stats{.candidates = wire.candidates(),
                          .completed = wire.completed(),
                          .cells_computed = wire.cells_computed(),
                          .cells_full = wire.cells_full()};
  for (int i = 0; i < wire.stages_size(); ++i) {
    // A node of a later release may have more stages.
    stats.pruned[std::min<size_t>(i, stats.pruned.size() - 1)] += wire.stages(i).pruned();
  }
  return stats;
}

absl::StatusOr<core::GraphInfo> DecodeGraph(const v1::Graph& wire) {
  core::GraphInfo graph{.s = static_cast<size_t>(wire.s()),
                        .memory_bytes = wire.memory_bytes(),
                        .building = wire.has_building(),
                        .done = wire.building().done(),
                        .total = wire.building().total()};
  WK_ASSIGN_OR_RETURN(graph.comparison, DecodeComparison(wire.comparison(), {}));
  return graph;
}

absl::Status AddNumbers(std::span<const double> values, std::span<const double> times,
                        NodeReplies& replies) {
  const auto add = [&](std::span<const double> numbers, auto field) {
    return core::ForEachSlice(numbers, transport::kChunkBytes / sizeof(double), [&](auto chunk) {
      WK_RETURN_IF_ERROR(replies.MakeRoom(chunk.size_bytes()));
      field(replies.message())->Add(chunk.begin(), chunk.end());
      return absl::OkStatus();
    });
  };
  WK_RETURN_IF_ERROR(add(values, [](AskResponse& reply) { return reply.mutable_values(); }));
  return add(times, [](AskResponse& reply) { return reply.mutable_times(); });
}

absl::Status AddItems(std::span<const db::ItemInfo> items, NodeReplies& replies) {
  for (const db::ItemInfo& item : items) {
    WK_RETURN_IF_ERROR(replies.MakeRoom(handlers::EncodedBytes(*item.metadata)));
    node::v1::Item& wire = *replies.message().add_items();
    Encode(item, *wire.mutable_info());
    wire.set_incarnation(item.incarnation);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<db::ItemInfo>> DecodeItems(const AskResponse& reply) {
  std::vector<db::ItemInfo> items;
  for (const node::v1::Item& item : reply.items()) {
    const v1::SeriesInfo& wire = item.info();
    WK_ASSIGN_OR_RETURN(auto metadata, DecodeMetadata(wire.id(), wire.label(), wire.tags()));
    WK_ASSIGN_OR_RETURN(const auto clock, DecodeEnum<core::Clock>(wire.clock(), "clock"));
    items.push_back({.metadata = std::make_shared<const core::Metadata>(std::move(metadata)),
                     .first = wire.first_position(),
                     .length = wire.length(),
                     .channels = wire.channels(),
                     .clock = clock,
                     .first_time = wire.first_time(),
                     .last_time = wire.last_time(),
                     .incarnation = item.incarnation()});
  }
  return items;
}

absl::Status AddSeries(std::span<const core::SeriesPtr> series, NodeReplies& replies) {
  for (const core::SeriesPtr& one : series) {
    const size_t value_bytes = std::span(one->values.data).size_bytes();
    WK_RETURN_IF_ERROR(replies.MakeRoom(handlers::EncodedBytes(*one) + value_bytes));
    Encode(*one, *replies.message().add_series());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<core::SeriesPtr>> DecodeAllSeries(const AskResponse& reply,
                                                             db::MemoryBudget::Share memory) {
  struct Held {
    db::MemoryBudget::Share memory;
    std::vector<core::SeriesPtr> series;
  };
  const auto held = std::make_shared<Held>(Held{std::move(memory), {}});
  std::vector<core::SeriesPtr> counted;
  for (const v1::Series& wire : reply.series()) {
    WK_ASSIGN_OR_RETURN(core::SeriesPtr series, DecodeSeries(wire, {}));
    counted.emplace_back(held, series.get());
    held->series.push_back(std::move(series));
  }
  return counted;
}

absl::Status AddAnswers(std::vector<db::Answer> answers, NodeReplies& replies) {
  for (db::Answer& answer : answers) {
    for (db::Neighbor& found : answer.neighbors) {
      WK_RETURN_IF_ERROR(replies.MakeRoom(found.id.size() + found.label.size()));
      Encode(std::move(found), *replies.message().add_neighbors());
    }
    for (const auto& [label, count] : answer.ties_left_out) {
      WK_RETURN_IF_ERROR(replies.MakeRoom(label.size()));
      node::v1::LabelCount& tie = *replies.message().add_ties();
      tie.set_label(label);
      tie.set_count(count);
    }
    WK_ASSIGN_OR_RETURN(Result* const result,
                        AddResult(answer.neighbors.size(), answer.ties_left_out.size(), replies));
    Encode(answer.stats, answer.seconds, *result->mutable_report());
    result->set_resampled(answer.resampled);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<db::Answer>> DecodeAnswers(AskResponse& reply, size_t queries) {
  if (!reply.matches().empty() || !AddsUp(reply, queries)) return MalformedNodeMessage();
  auto neighbor = reply.mutable_neighbors()->begin();
  auto tie = reply.ties().begin();
  std::vector<db::Answer> answers;
  for (const Result& result : reply.results()) {
    db::Answer& answer = answers.emplace_back(db::Answer{.stats = DecodeStats(result.report()),
                                                         .resampled = result.resampled(),
                                                         .seconds = result.report().seconds()});
    answer.neighbors.reserve(result.found());
    for (uint64_t i = 0; i < result.found(); ++i, ++neighbor) {
      answer.neighbors.push_back({std::move(*neighbor->mutable_id()),
                                  std::move(*neighbor->mutable_label()), neighbor->distance(),
                                  static_cast<size_t>(neighbor->shared()),
                                  neighbor->primary_distance()});
    }
    for (uint64_t i = 0; i < result.left_out(); ++i, ++tie) {
      answer.ties_left_out[tie->label()] = tie->count();
    }
  }
  return answers;
}

absl::Status AddMatches(std::span<const db::Matches> all, NodeReplies& replies) {
  for (const db::Matches& found : all) {
    for (const auto* list : {&found.matches, &found.crowded_out}) {
      for (const db::Matches::Match& match : *list) {
        const db::Matches::Recording& recording = found.recordings[match.recording];
        WK_RETURN_IF_ERROR(replies.MakeRoom(recording.id.size() + recording.label.size()));
        Encode(recording, match, found.length, *replies.message().add_matches());
      }
    }
    WK_ASSIGN_OR_RETURN(Result* const result,
                        AddResult(found.matches.size(), found.crowded_out.size(), replies));
    Encode(found.stats, found.seconds, *result->mutable_report());
    result->set_note(found.note.text);
    result->set_note_rank(found.note.rank);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<db::Matches>> DecodeMatches(const AskResponse& reply,
                                                       std::span<const db::Pattern> patterns) {
  if (!reply.neighbors().empty() || !reply.ties().empty() || !AddsUp(reply, patterns.size())) {
    return MalformedNodeMessage();
  }
  auto wire = reply.matches().begin();
  std::vector<db::Matches> all;
  for (const Result& result : reply.results()) {
    db::Matches found{.length = patterns[all.size()].values.view.length(),
                      .stats = DecodeStats(result.report()),
                      .note = {result.note_rank(), result.note()},
                      .seconds = result.report().seconds()};
    absl::flat_hash_map<std::string, size_t> indexes;
    for (uint64_t i = 0; i < result.found() + result.left_out(); ++i, ++wire) {
      const auto [entry, is_new] = indexes.try_emplace(wire->id(), found.recordings.size());
      if (is_new) {
        WK_ASSIGN_OR_RETURN(const auto clock, DecodeEnum<core::Clock>(wire->clock(), "clock"));
        found.recordings.push_back({wire->id(), wire->label(), clock});
      }
      auto& list = i < result.found() ? found.matches : found.crowded_out;
      list.push_back(
          {entry->second, wire->start(), wire->distance(), wire->start_time(), wire->end_time()});
    }
    all.push_back(std::move(found));
  }
  return all;
}

absl::Status AddReport(const db::NodeReport& report, NodeReplies& replies) {
  Encode(db::NodeStatus{"", report.shard, report}, *replies.message().mutable_node());
  for (const db::CollectionInfo& part : report.parts) {
    v1::Collection wire;
    Encode(part, wire);
    wire.clear_settings();
    WK_RETURN_IF_ERROR(replies.MakeRoom(wire.ByteSizeLong()));
    *replies.message().add_collections() = std::move(wire);
  }
  return absl::OkStatus();
}

absl::StatusOr<db::NodeReport> DecodeReport(const AskResponse& reply) {
  const v1::Node& node = reply.node();
  db::NodeReport report{.shard = {reply.part().shard_index(), reply.part().shard_count()},
                        .lag = {node.lagging_collections(), node.lag_seconds()},
                        .memory_bytes = node.memory_bytes(),
                        .memory_budget_bytes = node.memory_budget_bytes()};
  if (!node.trouble().empty()) report.lag.trouble = absl::UnavailableError(node.trouble());
  for (const v1::Collection& wire : reply.collections()) {
    db::CollectionInfo& part = report.parts.emplace_back();
    part.name = wire.name();
    part.memory_bytes = wire.memory_bytes();
    part.expired_points = wire.expired_point_count();
    part.totals = {wire.query_count(), DecodeStats(wire.totals()), wire.totals().seconds()};
    for (const v1::Graph& graph : wire.graphs()) {
      WK_ASSIGN_OR_RETURN(part.graphs.emplace_back(), DecodeGraph(graph));
    }
  }
  return report;
}

}  // namespace warpkin::server
