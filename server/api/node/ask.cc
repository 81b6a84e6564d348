#include "server/api/node/ask.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/slices.h"
#include "server/api/decode.h"
#include "server/api/decode_recordings.h"
#include "server/api/encode.h"
#include "server/api/node/questions.h"
#include "server/api/node/results.h"
#include "server/api/node/watch_wire.h"
#include "server/db/catalog.h"
#include "server/db/cluster/status.h"
#include "server/db/distances.h"
#include "server/db/local_shard.h"
#include "server/db/outline.h"
#include "server/db/recordings.h"

namespace warpkin::server::handlers {
namespace {

using node::v1::AskRequest;
using node::v1::Question;

// Answers one question about a collection. Each method decodes, calls a primitive and encodes.
class Answerer {
 public:
  Answerer(const db::View& view, const AskRequest& request, NodeReplies& replies)
      : view_(view), shard_(view.shard()), request_(request), replies_(replies) {}

  absl::Status Run(const Question& question) {
    if (question.has_list()) return List(question.list());
    if (view_.kind() == CollectionKind::kSeries) {
      if (question.has_fetch()) return Fetch(question.fetch());
      if (question.has_search()) return Search(question.search());
      if (question.has_distances()) return Distances(question.distances());
      if (question.has_obtain_graph()) return ObtainGraph(question.obtain_graph());
      if (question.has_count_ties()) return CountTies(question.count_ties());
      if (question.has_changes_since()) return ChangesSince(question.changes_since());
    } else {
      if (question.has_locate()) return Locate(question.locate());
      if (question.has_read()) return Read(question.read());
      if (question.has_outline()) return Outline(question.outline());
      if (question.has_find()) return Find(question.find());
      if (question.has_profile()) return Profile(question.profile());
      if (question.has_list_changed()) return ListChanged(question.list_changed());
      if (question.has_advance()) return AnswerAdvance(request_, view_, replies_);
    }
    return absl::UnimplementedError("this node knows no such question about this collection");
  }

 private:
  absl::Status List(const Question::List& wire) {
    WK_ASSIGN_OR_RETURN(const core::Filter filter, FilterOf(wire));
    WK_ASSIGN_OR_RETURN(const auto items, shard_.List(filter, wire.after(), wire.limit()));
    return AddItems(items, replies_);
  }

  absl::Status Fetch(const Question::Fetch& wire) {
    db::Selection selection{.ids = {request_.ids().begin(), request_.ids().end()},
                            .ignore_missing = wire.ignore_missing()};
    WK_ASSIGN_OR_RETURN(selection.filter, FilterOf(wire));
    WK_ASSIGN_OR_RETURN(const auto series, shard_.Fetch(selection));
    return AddSeries(series, replies_);
  }

  absl::Status Search(const Question::Search& wire) {
    constexpr size_t kBytesPerHit = 128;
    WK_ASSIGN_OR_RETURN(const db::DistanceSpec distance, DistanceOf(wire.options(), view_));
    WK_ASSIGN_OR_RETURN(const auto options, DecodeSearch(wire, distance.comparison));
    WK_ASSIGN_OR_RETURN(const NodeQueries asked, DecodeNodeQueries(request_, view_));
    const size_t query_bytes = std::min(options.k, view_.whole().version().size()) * kBytesPerHit;
    const db::Context& context = view_.context();
    const db::Queries all = asked.queries;
    return core::ForEachSlice(all, context.ItemsAtOnce(query_bytes), [&](db::Queries slice) {
      WK_ASSIGN_OR_RETURN(const auto scratch, context.Scratch(slice.size() * query_bytes));
      WK_ASSIGN_OR_RETURN(auto answers, distance.snn
                                            ? shard_.SnnSearch(*distance.snn, slice, options)
                                            : shard_.Search(slice, options));
      return AddAnswers(std::move(answers), replies_);
    });
  }

  absl::Status Distances(const v1::Comparison& wire) {
    WK_ASSIGN_OR_RETURN(const auto comparison, DecodeComparison(wire, view_.settings()));
    WK_ASSIGN_OR_RETURN(const auto rows, DecodeQueries(request_.queries(), view_, "row", 0));
    WK_ASSIGN_OR_RETURN(const auto columns, DecodeQueries(request_.columns(), view_, "column", 0));
    const auto add = [&](std::span<const double> block) { return AddNumbers(block, {}, replies_); };
    return db::DistanceMatrix(view_, {comparison}, rows, columns, {}, add);
  }

  absl::Status ObtainGraph(const Question::Graph& wire) {
    WK_ASSIGN_OR_RETURN(const auto comparison,
                        DecodeComparison(wire.comparison(), view_.settings()));
    WK_ASSIGN_OR_RETURN(const core::Snn snn, DecodeSnn(wire.snn(), view_));
    db::ProgressWriter progress;
    if (wire.progress()) {
      progress = [&](const char* /*phase*/, size_t done, size_t total) {
        replies_.message().mutable_progress()->set_done(done);
        replies_.message().mutable_progress()->set_total(total);
        return replies_.Send();
      };
    }
    WK_ASSIGN_OR_RETURN(const db::ReadyGraph graph,
                        shard_.ObtainGraph(comparison, snn.s, progress));
    Encode(graph.info, *replies_.message().mutable_graph());
    Encode(graph.stats, 0, *replies_.message().mutable_report());
    return absl::OkStatus();
  }

  absl::Status CountTies(const Question::Graph& wire) {
    WK_ASSIGN_OR_RETURN(const auto comparison,
                        DecodeComparison(wire.comparison(), view_.settings()));
    WK_ASSIGN_OR_RETURN(const core::Snn snn, DecodeSnn(wire.snn(), view_));
    WK_ASSIGN_OR_RETURN(const auto scratch, view_.context().Scratch(snn.s * sizeof(size_t)));
    WK_ASSIGN_OR_RETURN(const core::ListTies ties, shard_.CountTies(comparison, snn.s));
    replies_.message().set_count(ties.lists);
    for (const size_t count : ties.at_rank) {
      WK_RETURN_IF_ERROR(replies_.MakeRoom(0));
      replies_.message().add_ties_at_rank(count);
    }
    return absl::OkStatus();
  }

  absl::Status ChangesSince(const node::v1::Version& wire) {
    WK_ASSIGN_OR_RETURN(const auto changes, shard_.ChangesSince(DecodeVersion(wire)));
    for (const std::string& id : changes.removed) {
      WK_RETURN_IF_ERROR(replies_.MakeRoom(id.size()));
      replies_.message().add_removed_ids(id);
    }
    return AddSeries(changes.added, replies_);
  }

  absl::Status Locate(const v1::ReadRecordingRequest& wire) {
    WK_ASSIGN_OR_RETURN(const db::RecordingRange range, DecodeRange(wire));
    WK_ASSIGN_OR_RETURN(const db::LocatedRange located, shard_.Locate(range));
    return AddLocated(located);
  }

  absl::Status AddLocated(const db::LocatedRange& located) {
    replies_.message().set_start(located.start);
    replies_.message().set_end(located.end);
    return AddItems({&located.recording, 1}, replies_);
  }

  absl::Status Read(const v1::ReadRecordingRequest& wire) {
    WK_ASSIGN_OR_RETURN(const db::RecordingRange range, DecodeRange(wire));
    WK_ASSIGN_OR_RETURN(const db::LocatedRange located, shard_.Locate(range));
    const int64_t count = located.end - located.start;
    const size_t bytes = count * (located.recording.channels + 1) * sizeof(double);
    WK_ASSIGN_OR_RETURN(const auto scratch, view_.context().Scratch(bytes));
    WK_ASSIGN_OR_RETURN(const db::Points points,
                        shard_.Read(range.id, located.start, static_cast<int>(count)));
    return AddNumbers(points.values.data, points.times, replies_);
  }

  absl::Status Outline(const Question::Outline& wire) {
    WK_ASSIGN_OR_RETURN(const db::RecordingRange range, DecodeRange(wire.range()));
    WK_ASSIGN_OR_RETURN(const auto scratch, db::ReserveOutline(view_, wire.pixels()));
    WK_ASSIGN_OR_RETURN(const db::RecordingOutline outline, shard_.Outline(range, wire.pixels()));
    std::vector<double> values;
    for (const core::Extremes& pixel : outline.extremes) {
      values.insert(values.end(), {pixel.least, pixel.greatest, pixel.has_gap ? 1.0 : 0.0});
    }
    WK_RETURN_IF_ERROR(AddLocated(outline.range));
    return AddNumbers(values, outline.times, replies_);
  }

  absl::Status Find(const Question::Find& wire) {
    WK_ASSIGN_OR_RETURN(const db::DistanceSpec distance, DistanceOf(wire.options(), view_));
    WK_ASSIGN_OR_RETURN(const auto options, SearchOptionsOf(wire.options(), distance.comparison));
    WK_ASSIGN_OR_RETURN(core::FindOptions find_options, DecodeFindOptions(wire.options()));
    find_options.lists_crowded_out = wire.lists_crowded_out();
    WK_ASSIGN_OR_RETURN(const auto patterns, DecodeNodePatterns(request_, view_));
    std::vector<int64_t> lengths;
    for (const db::Pattern& pattern : patterns) lengths.push_back(pattern.values.view.length());
    const auto make = [&](size_t i) { return absl::StatusOr<db::Pattern>(patterns[i]); };
    const auto add = [&](const db::Pattern&, const db::Matches& found) {
      return AddMatches({&found, 1}, replies_);
    };
    return db::Find(view_, {lengths, make}, options, find_options, add);
  }

  absl::Status Profile(const Question::Profile& wire) {
    constexpr int kMostStarts = 1 << 16;
    WK_ASSIGN_OR_RETURN(const db::DistanceSpec distance, DistanceOf(wire.options(), view_));
    WK_ASSIGN_OR_RETURN(const core::SearchRange range, SearchRangeOf(wire.options()));
    WK_ASSIGN_OR_RETURN(const auto patterns, DecodeNodePatterns(request_, view_));
    if (patterns.size() != 1) return MalformedNodeMessage();
    WK_ASSIGN_OR_RETURN(const db::ProfilePart part,
                        shard_.DistanceProfile(wire.options().id(), range,
                                               std::clamp(wire.most_starts(), 1, kMostStarts),
                                               patterns.front().values.view, distance.comparison));
    replies_.message().set_start(part.start);
    replies_.message().set_remaining(part.remaining);
    replies_.message().set_clock(EncodeEnum<v1::Clock>(part.clock));
    Encode(part.stats, part.seconds, *replies_.message().mutable_report());
    return AddNumbers(part.distances, part.times, replies_);
  }

  absl::Status ListChanged(const Question::ListChanged& wire) {
    WK_ASSIGN_OR_RETURN(const core::Filter filter, FilterOf(wire));
    WK_ASSIGN_OR_RETURN(const auto states, shard_.ListChanged(filter, wire.since()));
    return AddStates(states, replies_);
  }

  const db::View& view_;
  db::Shard& shard_;
  const AskRequest& request_;
  NodeReplies& replies_;
};

// Merges the messages of a question into `request`, and counts them in `memory`.
absl::Status ReadAll(Reader<AskRequest> read, AskRequest& request,
                     db::MemoryBudget::Share& memory) {
  WK_ASSIGN_OR_RETURN(bool open, read(request));
  if (!open) return absl::InvalidArgumentError("the call carried no request");
  size_t bytes = request.SpaceUsedLong();
  while (true) {
    if (bytes >= db::Context::kLeastCountedBytes) WK_RETURN_IF_ERROR(memory.Resize(bytes));
    AskRequest more;
    WK_ASSIGN_OR_RETURN(open, read(more));
    if (!open) return absl::OkStatus();
    bytes += more.SpaceUsedLong();
    more.clear_question();
    request.MergeFrom(more);
  }
}

absl::Status Report(Call& call, const AskRequest& request, NodeReplies& replies) {
  const int count = request.ids_size();
  if (std::cmp_greater(count, db::kMaxCollections) || count != request.versions_size())
    return MalformedNodeMessage();
  std::vector<CollectionHead> heads;
  for (int i = 0; i < count; ++i) {
    WK_RETURN_IF_ERROR(db::ValidateName(request.ids(i)));
    WK_RETURN_IF_ERROR(call.scope().Require(request.ids(i)));
    heads.push_back({request.ids(i), DecodeVersion(request.versions(i))});
  }
  return AddReport(db::ReportOn(call, *call.catalog().cluster(), heads), replies);
}

absl::Status DropGraphs(Call& call, const AskRequest& request, NodeReplies& replies) {
  const Question::Graph& wire = request.question().drop_graphs();
  std::optional<core::Comparison> comparison;
  if (wire.has_comparison()) {
    WK_ASSIGN_OR_RETURN(comparison, DecodeComparison(wire.comparison(), {}));
  }
  replies.message().set_count(db::DropOwnGraphs(call, request.collection(), comparison));
  return absl::OkStatus();
}

}  // namespace

absl::Status Ask(Call& call, Reader<AskRequest> read, Writer<node::v1::AskResponse> write) {
  if (call.catalog().cluster() == nullptr) {
    return absl::UnavailableError("this server is no node of a cluster");
  }
  AskRequest request;
  WK_ASSIGN_OR_RETURN(db::MemoryBudget::Share memory, call.Scratch(0));
  WK_RETURN_IF_ERROR(ReadAll(read, request, memory));
  const Question& question = request.question();
  const node::v1::Part& part = question.part();
  const ShardNumber own = call.catalog().cluster()->node().shard();
  if (own != ShardNumber{part.shard_index(), part.shard_count()}) {
    return absl::UnavailableError(absl::StrCat("it now holds shard ", own.ToString()));
  }
  if (question.has_drop_graphs() && call.read_only()) return NeedsFullKey();
  NodeReplies replies(write);
  *replies.message().mutable_part() = part;
  replies.KeepAsTemplate();
  if (question.has_report()) {
    WK_RETURN_IF_ERROR(Report(call, request, replies));
    return replies.Send();
  }
  WK_RETURN_IF_ERROR(db::ValidateName(request.collection()));
  if (question.has_drop_graphs()) {
    WK_RETURN_IF_ERROR(DropGraphs(call, request, replies));
    return replies.Send();
  }
  WK_RETURN_IF_ERROR(RequireAtLeast("collection_size", question.collection_size(), 0));
  WK_ASSIGN_OR_RETURN(const db::View view,
                      db::View::OfOwnShard(call, {.name = request.collection(),
                                                  .version = DecodeVersion(part.version()),
                                                  .size = question.collection_size()}));
  WK_RETURN_IF_ERROR(Answerer(view, request, replies).Run(question));
  return replies.Send();
}

}  // namespace warpkin::server::handlers
