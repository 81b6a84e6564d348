// Searching and classifying.
#include "absl/strings/str_cat.h"
#include "server/api/decode.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"
#include "server/api/handlers/stream.h"
#include "server/db/distances.h"
#include "server/db/items.h"
#include "server/db/searcher.h"

namespace warpkin::server::handlers {
namespace {

// From a SearchOptions or a ClassifyOptions.
template <class Options>
absl::StatusOr<db::SearchSpec> DecodeSearch(const Options& wire, const db::View& view) {
  WK_ASSIGN_OR_RETURN(const db::DistanceSpec distance, DistanceOf(wire, view));
  WK_ASSIGN_OR_RETURN(core::SearchOptions options, SearchOptionsOf(wire, distance.comparison));
  return db::SearchSpec{std::move(options), distance.snn};
}

// Puts answers into replies, and takes their ids and labels to do so.
class AnswerEncoder {
 public:
  AnswerEncoder(const db::View& view, const db::SearchSpec& spec, bool paths)
      : view_(view), spec_(spec), paths_(paths) {}

  absl::Status EncodeWhole(const db::Query& query, db::Answer& answer,
                           v1::SearchResponse& wire) const {
    size_t bytes = 0;
    WK_RETURN_IF_ERROR(PrefetchForPaths(answer));
    for (db::Neighbor& found : answer.neighbors) {
      v1::Neighbor& neighbor = *wire.add_neighbors();
      if (paths_) WK_RETURN_IF_ERROR(EncodePath(query, found, *neighbor.mutable_path()));
      Encode(std::move(found), neighbor);
      bytes += neighbor.ByteSizeLong();
      if (bytes > transport::kMaxReplyBytes) return ReplyTooLarge();
    }
    Encode(answer.stats, answer.seconds, *wire.mutable_report());
    wire.set_resampled(answer.resampled);
    return absl::OkStatus();
  }

  absl::Status AddToColumns(const db::Query& query, db::Answer& answer,
                            ChunkedWriter<v1::SearchBatchResponse>& replies) const {
    v1::SearchBatchResponse& wire = replies.message();
    v1::Path path;
    WK_RETURN_IF_ERROR(PrefetchForPaths(answer));
    for (db::Neighbor& found : answer.neighbors) {
      size_t bytes = found.id.size() + found.label.size();
      if (paths_) {
        WK_RETURN_IF_ERROR(EncodePath(query, found, path));
        bytes += path.ByteSizeLong();
      }
      WK_RETURN_IF_ERROR(replies.MakeRoom(bytes));
      wire.add_ids(std::move(found.id));
      wire.add_labels(std::move(found.label));
      wire.add_distances(found.distance);
      if (spec_.snn) {
        wire.add_shared(static_cast<int>(found.shared));
        wire.add_primary_distances(found.primary_distance);
      }
      // The swap leaves `path` empty for the next neighbour.
      if (paths_) wire.add_paths()->Swap(&path);
    }
    WK_RETURN_IF_ERROR(replies.MakeRoom(0));
    wire.add_neighbor_counts(std::ssize(answer.neighbors));
    wire.add_resampled(answer.resampled);
    AddRow(answer.stats, answer.seconds, *wire.mutable_reports());
    return absl::OkStatus();
  }

 private:
  absl::Status PrefetchForPaths(const db::Answer& answer) const {
    constexpr size_t kMostAtOnce = 1'024;  // Any others are fetched one by one.
    if (!paths_ || !view_.spread()) return absl::OkStatus();
    std::vector<std::string_view> ids;
    for (const db::Neighbor& found : answer.neighbors) {
      if (ids.size() < kMostAtOnce) ids.push_back(found.id);
    }
    return view_.Prefetch(ids);
  }

  absl::Status EncodePath(const db::Query& query, const db::Neighbor& neighbor,
                          v1::Path& path) const {
    WK_ASSIGN_OR_RETURN(const db::Query stored, db::StoredQuery(view_, neighbor.id));
    WK_ASSIGN_OR_RETURN(const auto steps,
                        db::Align(view_, spec_.options.comparison, query, stored));
    Encode(steps, path);
    return absl::OkStatus();
  }

  const db::View& view_;
  const db::SearchSpec& spec_;
  const bool paths_;
};

absl::Status AddVotes(const core::Classification& result,
                      ChunkedWriter<v1::ClassifyResponse>& replies) {
  size_t bytes = 0;
  for (const core::Vote& vote : result.votes) bytes += kItemBytes + 2 * vote.label.size();
  WK_RETURN_IF_ERROR(replies.MakeRoom(bytes));
  v1::ClassifyResponse& wire = replies.message();
  wire.add_labels(std::string(result.label()));
  wire.add_resampled(result.resampled);
  AddRow(result.stats, result.seconds, *wire.mutable_reports());
  wire.add_label_counts(static_cast<int>(result.votes.size()));
  for (const core::Vote& vote : result.votes) {
    wire.add_vote_labels(vote.label);
    wire.add_vote_counts(static_cast<int>(vote.count));
    wire.add_vote_distances(vote.nearest_distance);
    wire.add_vote_shares(vote.share);
  }
  return absl::OkStatus();
}

absl::StatusOr<core::Weights> DecodeVoting(const v1::ClassifyOptions& wire) {
  constexpr int64_t kMaxVoters = 10'000;  // One query's votes then fit a message.
  if (wire.k() <= kMaxVoters) return DecodeEnum<core::Weights>(wire.weights(), "weights");
  return absl::InvalidArgumentError(
      absl::StrCat("at most ", kMaxVoters, " neighbours can vote, and k is ", wire.k()));
}

// Serves a stream of queries whose first message is `request`. For each message,
// answer(searcher, queries, replies) fills the replies.
template <class Request, class Response, class Answer>
absl::Status ServeBatches(const db::View& view, const db::SearchSpec& spec, Request& request,
                          Reader<Request> read, Writer<Response> write, const Answer& answer) {
  ChunkedWriter replies(write);
  Echo(view, spec.distance(), replies.message());
  replies.KeepAsTemplate();
  db::Searcher searcher(view, spec, ProgressTo(write));
  size_t answered = 0;
  WK_RETURN_IF_ERROR(ForEachRequest(read, request, [&] {
    if (request.queries().empty()) return absl::OkStatus();
    WK_ASSIGN_OR_RETURN(const auto queries,
                        DecodeQueries(request.queries(), view, "query", answered));
    WK_RETURN_IF_ERROR(answer(searcher, queries, replies));
    answered += queries.size();
    return replies.Send();
  }));
  return searcher.CheckTies();
}

}  // namespace

absl::Status Search(Call& call, const v1::SearchRequest& request, v1::SearchResponse& response) {
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfSeries(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const db::SearchSpec spec, DecodeSearch(request.options(), view));
  WK_ASSIGN_OR_RETURN(const db::Query query, DecodeQuery(request.query(), view, "the query"));
  Echo(view, spec.distance(), response);
  const AnswerEncoder encoder(view, spec, request.options().paths());
  db::Searcher searcher(view, spec, /*progress=*/{});
  return searcher.Search({&query, 1}, [&](const db::Query& asked, db::Answer& answer) {
    return encoder.EncodeWhole(asked, answer, response);
  });
}

absl::Status SearchBatch(Call& call, Reader<v1::SearchBatchRequest> read,
                         Writer<v1::SearchBatchResponse> write) {
  v1::SearchBatchRequest request;
  WK_ASSIGN_OR_RETURN(const bool open, read(request));
  if (!open) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfSeries(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const db::SearchSpec spec, DecodeSearch(request.options(), view));
  const AnswerEncoder encoder(view, spec, request.options().paths());
  const auto search = [&](db::Searcher& searcher, db::Queries queries, auto& replies) {
    return searcher.Search(queries, [&](const db::Query& query, db::Answer& answer) {
      return encoder.AddToColumns(query, answer, replies);
    });
  };
  return ServeBatches(view, spec, request, read, write, search);
}

absl::Status Classify(Call& call, Reader<v1::ClassifyRequest> read,
                      Writer<v1::ClassifyResponse> write) {
  v1::ClassifyRequest request;
  WK_ASSIGN_OR_RETURN(const bool open, read(request));
  if (!open) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(const core::Weights weights, DecodeVoting(request.options()));
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfSeries(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const db::SearchSpec spec, DecodeSearch(request.options(), view));
  const auto classify = [&](db::Searcher& searcher, db::Queries queries, auto& replies) {
    return searcher.Classify(queries, weights, [&](const db::Query&, const auto& result) {
      return AddVotes(result, replies);
    });
  };
  return ServeBatches(view, spec, request, read, write, classify);
}

}  // namespace warpkin::server::handlers
