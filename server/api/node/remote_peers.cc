#include "server/api/node/remote_peers.h"

#include <utility>
#include <vector>

#include "server/api/encode.h"
#include "server/api/node/node_call.h"
#include "server/api/node/results.h"
#include "server/api/node/watch_wire.h"
#include "server/db/outline.h"

namespace warpkin::server {
namespace {

absl::StatusOr<db::LocatedRange> DecodeLocated(const node::v1::AskResponse& reply) {
  WK_ASSIGN_OR_RETURN(std::vector<db::ItemInfo> items, DecodeItems(reply));
  if (items.size() != 1) return MalformedNodeMessage();
  return db::LocatedRange{std::move(items.front()), reply.start(), reply.end()};
}

using db::Queries;

void EncodeGraph(const core::Comparison& comparison, size_t s, node::v1::Question::Graph& wire) {
  Encode(comparison, *wire.mutable_comparison());
  wire.mutable_snn()->set_s(static_cast<int>(s));
}

// A shard on another node. Each primitive is one call, which server/api/node/ask.cc answers.
class RemoteShard final : public db::Shard {
 public:
  RemoteShard(NodeChannel& channel, const db::Context& context, const NodeEntry& node,
              const CollectionHead& head)
      : channel_(channel), context_(context), node_(node), head_(head) {}

  absl::StatusOr<std::vector<db::ItemInfo>> List(const core::Filter& filter, std::string_view after,
                                                 size_t limit) override {
    NodeCall call = NewCall();
    node::v1::Question::List& list = *call.question().mutable_list();
    Encode(filter, *list.mutable_filter());
    list.set_after(std::string(after));
    list.set_limit(limit);
    WK_ASSIGN_OR_RETURN(const NodeCall::Reply reply, call.Send());
    return DecodeItems(reply.message);
  }

  absl::StatusOr<core::SeriesPtr> Fetch(std::string_view id) override {
    WK_ASSIGN_OR_RETURN(std::vector<core::SeriesPtr> series, Fetch(db::Selection{{id}}));
    if (series.size() != 1) return MalformedNodeMessage();
    return std::move(series.front());
  }

  absl::StatusOr<std::vector<core::SeriesPtr>> Fetch(const db::Selection& selection) override {
    NodeCall call = NewCall();
    node::v1::Question::Fetch& fetch = *call.question().mutable_fetch();
    Encode(selection.filter, *fetch.mutable_filter());
    fetch.set_ignore_missing(selection.ignore_missing);
    for (const std::string_view id : selection.ids) WK_RETURN_IF_ERROR(call.AddId(id));
    WK_ASSIGN_OR_RETURN(NodeCall::Reply reply, call.Send());
    return DecodeAllSeries(reply.message, std::move(reply.memory));
  }

  absl::StatusOr<std::vector<db::Answer>> Search(Queries queries,
                                                 const core::SearchOptions& options) override {
    NodeCall call = NewCall();
    Encode(options, *call.question().mutable_search());
    return SendQueries(queries, call);
  }

  // A set of shards works out SNN distances by itself.
  absl::Status Distances(const db::DistanceSpec& distance, Queries rows, Queries columns,
                         const db::ProgressWriter& /*progress*/,
                         db::Sink<std::span<const double>> take) override {
    NodeCall call = NewCall();
    Encode(distance.comparison, *call.question().mutable_distances());
    WK_RETURN_IF_ERROR(AddQueries(rows, node_.shard, call.requests()));
    WK_RETURN_IF_ERROR(AddColumns(columns, node_.shard, call.requests()));
    WK_ASSIGN_OR_RETURN(const NodeCall::Reply reply, call.Send());
    const size_t count = rows.size() * columns.size();
    if (std::cmp_not_equal(reply.message.values_size(), count)) return MalformedNodeMessage();
    return take({reply.message.values().data(), count});
  }

  absl::StatusOr<db::ReadyGraph> ObtainGraph(const core::Comparison& comparison, size_t s,
                                             const db::ProgressWriter& progress) override {
    NodeCall call = NewCall();
    EncodeGraph(comparison, s, *call.question().mutable_obtain_graph());
    call.question().mutable_obtain_graph()->set_progress(progress != nullptr);
    WK_ASSIGN_OR_RETURN(const NodeCall::Reply reply, call.Send(progress));
    WK_ASSIGN_OR_RETURN(const core::GraphInfo graph, DecodeGraph(reply.message.graph()));
    return db::ReadyGraph{graph, DecodeStats(reply.message.report())};
  }

  absl::StatusOr<core::ListTies> CountTies(const core::Comparison& comparison, size_t s) override {
    NodeCall call = NewCall();
    EncodeGraph(comparison, s, *call.question().mutable_count_ties());
    WK_ASSIGN_OR_RETURN(const NodeCall::Reply reply, call.Send());
    const auto& at_rank = reply.message.ties_at_rank();
    return core::ListTies{reply.message.count(), {at_rank.begin(), at_rank.end()}};
  }

  absl::StatusOr<std::vector<db::Answer>> SnnSearch(const core::Snn& snn, Queries queries,
                                                    const core::SearchOptions& options) override {
    NodeCall call = NewCall();
    node::v1::Question::Search& search = *call.question().mutable_search();
    Encode(options, search);
    Encode(snn, *search.mutable_options()->mutable_snn());
    return SendQueries(queries, call);
  }

  absl::StatusOr<core::SeriesChanges> ChangesSince(const VersionId& other) override {
    NodeCall call = NewCall();
    Encode(other, *call.question().mutable_changes_since());
    WK_ASSIGN_OR_RETURN(NodeCall::Reply reply, call.Send());
    const auto& removed = reply.message.removed_ids();
    core::SeriesChanges changes{{removed.begin(), removed.end()}, {}};
    WK_ASSIGN_OR_RETURN(changes.added, DecodeAllSeries(reply.message, std::move(reply.memory)));
    return changes;
  }

  absl::StatusOr<db::LocatedRange> Locate(const db::RecordingRange& range) override {
    NodeCall call = NewCall();
    Encode(range, *call.question().mutable_locate());
    WK_ASSIGN_OR_RETURN(const NodeCall::Reply reply, call.Send());
    return DecodeLocated(reply.message);
  }

  absl::StatusOr<db::Points> Read(std::string_view id, int64_t start, int count) override {
    NodeCall call = NewCall();
    Encode(db::RecordingRange{id, start, count}, *call.question().mutable_read());
    WK_ASSIGN_OR_RETURN(const NodeCall::Reply reply, call.Send());
    const auto& values = reply.message.values();
    const auto& times = reply.message.times();
    const int channels = head_.settings.channels;
    if (values.size() != count * channels) return MalformedNodeMessage();
    return db::Points{
        start, {{values.begin(), values.end()}, channels}, {times.begin(), times.end()}};
  }

  absl::StatusOr<db::RecordingOutline> Outline(const db::RecordingRange& range,
                                               int pixels) override {
    NodeCall call = NewCall();
    Encode(range, *call.question().mutable_outline()->mutable_range());
    call.question().mutable_outline()->set_pixels(pixels);
    WK_ASSIGN_OR_RETURN(const NodeCall::Reply reply, call.Send());
    WK_ASSIGN_OR_RETURN(db::LocatedRange located, DecodeLocated(reply.message));
    db::RecordingOutline outline(std::move(located), pixels);
    const auto& values = reply.message.values();
    if (values.size() != 3 * outline.pixels * head_.settings.channels)
      return MalformedNodeMessage();
    for (int i = 0; i < values.size(); i += 3) {
      outline.extremes.push_back({values[i], values[i + 1], values[i + 2] != 0});
    }
    outline.times = {reply.message.times().begin(), reply.message.times().end()};
    return outline;
  }

  absl::StatusOr<std::vector<db::Matches>> Find(std::span<const db::Pattern> patterns,
                                                const core::SearchOptions& options,
                                                const core::FindOptions& find_options) override {
    NodeCall call = NewCall();
    Encode(options, find_options, *call.question().mutable_find());
    WK_RETURN_IF_ERROR(AddPatterns(patterns, call.requests()));
    WK_ASSIGN_OR_RETURN(const NodeCall::Reply reply, call.Send());
    return DecodeMatches(reply.message, patterns);
  }

  absl::StatusOr<db::ProfilePart> DistanceProfile(std::string_view id,
                                                  const core::SearchRange& range, int most_starts,
                                                  core::ValuesView pattern,
                                                  const core::Comparison& comparison) override {
    NodeCall call = NewCall();
    node::v1::Question::Profile& profile = *call.question().mutable_profile();
    profile.set_most_starts(most_starts);
    profile.mutable_options()->set_id(std::string(id));
    Encode(range, *profile.mutable_options());
    Encode(comparison, *profile.mutable_options()->mutable_comparison());
    const db::Pattern values{{pattern}};
    WK_RETURN_IF_ERROR(AddPatterns({&values, 1}, call.requests()));
    WK_ASSIGN_OR_RETURN(const NodeCall::Reply reply, call.Send());
    const node::v1::AskResponse& wire = reply.message;
    WK_ASSIGN_OR_RETURN(const auto clock, DecodeEnum<core::Clock>(wire.clock(), "clock"));
    return db::ProfilePart{.start = wire.start(),
                           .remaining = wire.remaining(),
                           .distances = {wire.values().begin(), wire.values().end()},
                           .clock = clock,
                           .times = {wire.times().begin(), wire.times().end()},
                           .stats = DecodeStats(wire.report()),
                           .seconds = wire.report().seconds()};
  }

  absl::StatusOr<std::vector<db::RecordingState>> ListChanged(const core::Filter& filter,
                                                              int64_t since) override {
    NodeCall call = NewCall();
    Encode(filter, *call.question().mutable_list_changed()->mutable_filter());
    call.question().mutable_list_changed()->set_since(since);
    WK_ASSIGN_OR_RETURN(const NodeCall::Reply reply, call.Send());
    return DecodeStates(reply.message);
  }

  absl::StatusOr<db::WatchReports> Advance(const core::Watcher& watcher,
                                           std::span<const db::WatchLeg> legs) override {
    NodeCall call = NewCall();
    WK_RETURN_IF_ERROR(AddAdvance(watcher, legs, call.requests()));
    WK_ASSIGN_OR_RETURN(const NodeCall::Reply reply, call.Send());
    return DecodeAdvance(reply.message, legs);
  }

 private:
  NodeCall NewCall() const { return {channel_, context_, node_, &head_}; }

  absl::StatusOr<std::vector<db::Answer>> SendQueries(Queries queries, NodeCall& call) const {
    WK_RETURN_IF_ERROR(AddQueries(queries, node_.shard, call.requests()));
    WK_ASSIGN_OR_RETURN(NodeCall::Reply reply, call.Send());
    return DecodeAnswers(reply.message, queries.size());
  }

  NodeChannel& channel_;
  const db::Context& context_;
  const NodeEntry& node_;
  const CollectionHead& head_;
};

}  // namespace

std::unique_ptr<db::Shard> RemotePeers::Open(const db::Context& context, const NodeEntry& node,
                                             const CollectionHead& head) {
  return std::make_unique<RemoteShard>(channel_, context, node, head);
}

absl::StatusOr<db::NodeReport> RemotePeers::Report(const db::Context& context,
                                                   const NodeEntry& node,
                                                   std::span<const CollectionHead> collections) {
  NodeCall call(channel_, context, node, /*head=*/nullptr);
  call.question().mutable_report();
  for (const CollectionHead& head : collections) {
    WK_RETURN_IF_ERROR(call.AddId(head.name));
    Encode(head.version, *call.requests().message().add_versions());
  }
  WK_ASSIGN_OR_RETURN(const NodeCall::Reply reply, call.Send());
  return DecodeReport(reply.message);
}

absl::StatusOr<size_t> RemotePeers::DropGraphs(const db::Context& context, const NodeEntry& node,
                                               const CollectionHead& head,
                                               const std::optional<core::Comparison>& comparison) {
  NodeCall call(channel_, context, node, &head);
  node::v1::Question::Graph& graph = *call.question().mutable_drop_graphs();
  if (comparison) Encode(*comparison, *graph.mutable_comparison());
  WK_ASSIGN_OR_RETURN(const NodeCall::Reply reply, call.Send());
  return reply.message.count();
}

}  // namespace warpkin::server
