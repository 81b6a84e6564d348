// Searching and classifying.
#include "core/knn/search.h"

#include "absl/strings/str_cat.h"
#include "core/eval/classify.h"
#include "core/snn/search.h"
#include "server/api/handlers/handlers.h"
#include "server/api/handlers/read_context.h"
#include "server/api/handlers/tie_judge.h"

namespace warpkin::server::handlers {
namespace {

using Queries = std::span<const core::Query>;

absl::StatusOr<std::vector<core::SnnAnswer>> RankBySnn(const ReadContext& inquiry, Queries queries,
                                                       core::SearchOptions options, TieJudge& judge,
                                                       core::Job& job) {
  WK_ASSIGN_OR_RETURN(auto answers,
                      core::SnnSearch(*inquiry.graph.graph, *inquiry.snn, queries, options, job));
  if (!judge.has_labels()) return answers;
  std::vector<std::string_view> given(answers.size());
  for (size_t i = 0; i < answers.size(); ++i) {
    if (!answers[i].hits.empty()) given[i] = answers[i].hits.front().series->label;
  }
  options.k = 1;
  WK_RETURN_IF_ERROR(judge.AddSnn(inquiry, queries, given, options, core::Weights::kUniform, job));
  return answers;
}

// A plain answer is an SNN answer that shares nothing, so that one encoder serves both.
absl::StatusOr<std::vector<core::SnnAnswer>> Rank(const ReadContext& inquiry, Queries queries,
                                                  core::SearchOptions options, TieJudge& judge,
                                                  core::Job& job) {
  if (inquiry.snn) return RankBySnn(inquiry, queries, std::move(options), judge, job);
  options.count_ties = judge.has_labels();
  WK_ASSIGN_OR_RETURN(const auto plain, core::Search(inquiry.snapshot(), queries, options, job));
  for (size_t i = 0; judge.has_labels() && i < plain.size(); ++i) {
    const std::string_view label = judge.LabelsOf(queries)[i];
    if (label.empty() || plain[i].hits.empty() || plain[i].hits.front().series->label.empty())
      continue;
    judge.alone().Add(core::OutcomeOfNearest(plain[i], label));
  }
  std::vector<core::SnnAnswer> answers;
  answers.reserve(plain.size());
  for (const core::Answer& answer : plain) {
    answers.push_back({{}, answer.stats, answer.resampled, answer.seconds});
    answers.back().hits.reserve(answer.hits.size());
    for (const core::Hit& hit : answer.hits) answers.back().hits.push_back({hit});
  }
  return answers;
}

template <class Take>
absl::Status SearchEach(ReadContext& inquiry, Queries queries, const core::SearchOptions& options,
                        TieJudge& judge, const Take& take) {
  return inquiry.Answer(
      queries, options.k,
      [&](Queries slice, core::Job& job) { return Rank(inquiry, slice, options, judge, job); },
      take);
}

absl::Status EncodeAnswer(const ReadContext& inquiry, bool paths, const core::Query& query,
                          const core::SnnAnswer& answer, v1::SearchResponse& wire) {
  size_t bytes = 0;
  for (const core::SnnHit& hit : answer.hits) {
    v1::Neighbor& neighbor = *wire.add_neighbors();
    neighbor.set_id(hit.series->id);
    neighbor.set_label(hit.series->label);
    neighbor.set_distance(hit.distance);
    neighbor.set_shared(static_cast<int>(hit.shared));
    neighbor.set_primary_distance(hit.primary_distance);
    if (paths) {
      WK_RETURN_IF_ERROR(
          inquiry.Align(query.values, hit.series->values.view(), *neighbor.mutable_path()));
    }
    bytes += neighbor.ByteSizeLong();
    if (bytes > transport::kMaxReplyBytes) return ReplyTooLarge();
  }
  Encode(answer.stats, answer.seconds, *wire.mutable_report());
  wire.set_resampled(answer.resampled);
  return absl::OkStatus();
}

absl::Status AddAnswer(const ReadContext& inquiry, bool paths, const core::Query& query,
                       const core::SnnAnswer& answer,
                       ChunkedWriter<v1::SearchBatchResponse>& outbox) {
  v1::SearchBatchResponse& wire = outbox.message();
  for (const core::SnnHit& hit : answer.hits) {
    const core::Series& series = *hit.series;
    v1::Path path;
    if (paths) WK_RETURN_IF_ERROR(inquiry.Align(query.values, series.values.view(), path));
    WK_RETURN_IF_ERROR(outbox.MakeRoom(series.id.size() + series.label.size() +
                                       (paths ? path.ByteSizeLong() : 0)));
    wire.add_ids(series.id);
    wire.add_labels(series.label);
    wire.add_distances(hit.distance);
    if (inquiry.snn) {
      wire.add_shared(static_cast<int>(hit.shared));
      wire.add_primary_distances(hit.primary_distance);
    }
    if (paths) *wire.add_paths() = std::move(path);
  }
  WK_RETURN_IF_ERROR(outbox.MakeRoom(0));
  wire.add_neighbor_counts(std::ssize(answer.hits));
  wire.add_resampled(answer.resampled);
  AddRow(answer.stats, answer.seconds, *wire.mutable_reports());
  return absl::OkStatus();
}

absl::StatusOr<std::vector<core::Classification>> Vote(const ReadContext& inquiry, Queries queries,
                                                       const core::SearchOptions& options,
                                                       core::Weights weights, TieJudge& judge,
                                                       core::Job& job) {
  if (!inquiry.snn) {
    if (!judge.has_labels())
      return core::Classify(inquiry.snapshot(), queries, options, weights, job);
    return core::ClassifyAndTally(inquiry.snapshot(), queries, judge.LabelsOf(queries), options,
                                  weights, judge.alone(), job);
  }
  WK_ASSIGN_OR_RETURN(auto results, core::SnnClassify(*inquiry.graph.graph, *inquiry.snn, queries,
                                                      options, weights, job));
  if (!judge.has_labels()) return results;
  std::vector<std::string_view> given(results.size());
  std::ranges::transform(results, given.begin(), &core::Classification::label);
  WK_RETURN_IF_ERROR(judge.AddSnn(inquiry, queries, given, options, weights, job));
  return results;
}

absl::Status AddVotes(const core::Classification& result,
                      ChunkedWriter<v1::ClassifyResponse>& outbox) {
  size_t bytes = 0;
  for (const core::Vote& vote : result.votes) bytes += kItemBytes + 2 * vote.label.size();
  WK_RETURN_IF_ERROR(outbox.MakeRoom(bytes));
  v1::ClassifyResponse& wire = outbox.message();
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

// Serves a stream of queries whose first message is `request`. For each message,
// answer(inquiry, queries, options, judge, outbox) fills the reply.
template <class Request, class Response, class Answer>
absl::Status ServeBatch(Call& call, Request& request, Reader<Request> read, Writer<Response> write,
                        const Answer& answer) {
  WK_ASSIGN_OR_RETURN(ReadContext inquiry,
                      ReadContext::Open(call, request.collection(), request.options()));
  WK_ASSIGN_OR_RETURN(const auto options, SearchOptionsOf(request.options(), inquiry.comparison));
  ChunkedWriter outbox(write);
  inquiry.EchoInto(outbox.message());
  outbox.KeepAsTemplate();
  TieJudge judge;
  const auto serve = [&] {
    WK_ASSIGN_OR_RETURN(const auto queries, DecodeQueries(request.queries(), inquiry.snapshot(),
                                                          "query", call.queries));
    if (queries.empty()) return absl::OkStatus();
    if (!inquiry.graph.graph) WK_RETURN_IF_ERROR(inquiry.ObtainGraphIfSnn(ProgressTo(write)));
    WK_RETURN_IF_ERROR(
        judge.Expect(inquiry, request.queries(), queries, options.filter, ProgressTo(write)));
    WK_RETURN_IF_ERROR(answer(inquiry, queries, options, judge, outbox));
    return outbox.Send();
  };
  WK_RETURN_IF_ERROR(ForEachRequest(read, request, serve));
  return judge.Check();
}

}  // namespace

absl::Status Search(Call& call, const v1::SearchRequest& request, v1::SearchResponse& response) {
  WK_ASSIGN_OR_RETURN(ReadContext inquiry,
                      ReadContext::Open(call, request.collection(), request.options()));
  WK_ASSIGN_OR_RETURN(const auto options, SearchOptionsOf(request.options(), inquiry.comparison));
  WK_ASSIGN_OR_RETURN(const auto query,
                      DecodeQuery(request.query(), inquiry.snapshot(), "the query"));
  WK_RETURN_IF_ERROR(inquiry.ObtainGraphIfSnn({}));
  inquiry.EchoInto(response);
  TieJudge idle;
  return SearchEach(
      inquiry, {&query, 1}, options, idle, [&](const auto& asked, const auto& answer) {
        return EncodeAnswer(inquiry, request.options().paths(), asked, answer, response);
      });
}

absl::Status SearchBatch(Call& call, Reader<v1::SearchBatchRequest> read,
                         Writer<v1::SearchBatchResponse> write) {
  v1::SearchBatchRequest request;
  WK_ASSIGN_OR_RETURN(const bool open, read(request));
  if (!open) return absl::OkStatus();
  const bool paths = request.options().paths();
  return ServeBatch(call, request, read, write,
                    [paths](ReadContext& inquiry, Queries queries, const auto& options,
                            TieJudge& judge, auto& outbox) {
                      return SearchEach(inquiry, queries, options, judge,
                                        [&](const auto& query, const auto& answer) {
                                          return AddAnswer(inquiry, paths, query, answer, outbox);
                                        });
                    });
}

absl::Status Classify(Call& call, Reader<v1::ClassifyRequest> read,
                      Writer<v1::ClassifyResponse> write) {
  constexpr int64_t kMaxVoters = 10'000;  // One query's votes then fit a message.
  v1::ClassifyRequest request;
  WK_ASSIGN_OR_RETURN(const bool open, read(request));
  if (!open) return absl::OkStatus();
  if (request.options().k() > kMaxVoters) {
    return absl::InvalidArgumentError(absl::StrCat(
        "at most ", kMaxVoters, " neighbours can vote, and k is ", request.options().k()));
  }
  WK_ASSIGN_OR_RETURN(const auto weights,
                      DecodeEnum<core::Weights>(request.options().weights(), "weights"));
  return ServeBatch(call, request, read, write,
                    [weights](ReadContext& inquiry, Queries queries, const auto& options,
                              TieJudge& judge, auto& outbox) {
                      const auto vote = [&](Queries slice, core::Job& job) {
                        return Vote(inquiry, slice, options, weights, judge, job);
                      };
                      return inquiry.Answer(queries, options.k, vote,
                                            [&](const auto&, const auto& result) {
                                              return AddVotes(result, outbox);
                                            });
                    });
}

}  // namespace warpkin::server::handlers
