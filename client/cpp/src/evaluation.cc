// Classifying, evaluating and tuning.
#include "client/cpp/src/connection.h"
#include "client/cpp/src/convert.h"
#include "client/cpp/src/fill.h"

namespace warpkin {
namespace {

using Stub = Connection::Stub;

template <class Request, class Options>
Request TrialRequest(std::string_view collection, const Options& options) {
  auto request = RequestFor<Request>(collection);
  Encode(options.comparison, *request.mutable_comparison());
  request.mutable_sample()->set_size(options.sample.size);
  request.mutable_sample()->set_seed(options.sample.seed);
  return request;
}

template <class Result, class Response>
Result TrialResult(const Response& response) {
  const v1::Trial& trial = response.trial();
  return {.trial = {trial.labelled_count(), trial.class_count(), trial.query_count(),
                    trial.sampled(), trial.seed()},
          .seconds = response.seconds(),
          .settings = Decode(response.settings())};
}

bool IsWellFormed(const v1::ClassifyResponse& wire) {
  const int answers = wire.labels_size();
  const int votes = wire.vote_labels_size();
  return wire.resampled_size() == answers && wire.label_counts_size() == answers &&
         HasRows(wire.reports(), answers) && wire.vote_counts_size() == votes &&
         wire.vote_distances_size() == votes && wire.vote_shares_size() == votes;
}

// Hands each answer of `wire` to `sink` through `result`, which counts the queries.
absl::Status TakeVotes(const v1::ClassifyResponse& wire, Classification& result,
                       const Sink<Classification>& sink) {
  if (!IsWellFormed(wire)) return MalformedReply();
  DecodeEcho(wire, result);
  int next = 0;
  for (int i = 0; i < wire.labels_size(); ++i) {
    if (wire.label_counts(i) > wire.vote_labels_size() - next) return MalformedReply();
    result.label = wire.labels(i);
    result.votes.clear();
    for (const int end = next + wire.label_counts(i); next < end; ++next) {
      result.votes.push_back({wire.vote_labels(next), wire.vote_counts(next),
                              wire.vote_distances(next), wire.vote_shares(next)});
    }
    Decode(wire.reports(), i, result.report);
    result.resampled = wire.resampled(i);
    if (absl::Status status = sink(result); !status.ok()) return status;
    ++result.query;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Client::Classify(std::string_view collection, const Source<Query>& queries,
                              const ClassifyOptions& options, const Sink<Classification>& sink,
                              const ProgressSink& progress) const {
  auto first = RequestFor<v1::ClassifyRequest>(collection);
  v1::ClassifyOptions& wire = *first.mutable_options();
  wire.set_k(options.k);
  EncodeDistance(options, wire);
  EncodeFilter(options.filter, wire);
  wire.set_pruning(EncodeEnum(options.pruning));
  wire.set_weights(EncodeEnum(options.weights));
  Classification result;
  return connection_->Exchange(
      &Stub::Classify, std::move(first), FillQueries(queries), [&](const auto& response) {
        return response.has_progress() ? Notify(progress, response.progress())
                                       : TakeVotes(response, result, sink);
      });
}

absl::StatusOr<Evaluation> Client::Evaluate(std::string_view collection,
                                            const EvaluateOptions& options,
                                            const ProgressSink& progress) const {
  auto request = TrialRequest<v1::EvaluateRequest>(collection, options);
  if (options.snn) Encode(*options.snn, *request.mutable_snn());
  const auto response = connection_->Await(&Stub::Evaluate, request, progress);
  if (!response.ok()) return response.status();
  auto evaluation = TrialResult<Evaluation>(*response);
  DecodeEcho(*response, evaluation);
  evaluation.errors = response->errors();
  evaluation.loo_error = response->loo_error();
  evaluation.mean_roc_auc = response->mean_roc_auc();
  const v1::Histogram& histogram = response->histogram();
  evaluation.histogram = {histogram.bin_width(), ToVector(histogram.within()),
                          ToVector(histogram.between())};
  return evaluation;
}

absl::StatusOr<Tuning> Client::Tune(std::string_view collection, const TuneOptions& options,
                                    const ProgressSink& progress) const {
  auto request = TrialRequest<v1::TuneRequest>(collection, options);
  request.set_apply(options.apply);
  const auto response = connection_->Await(&Stub::Tune, request, progress);
  if (!response.ok()) return response.status();
  auto tuning = TrialResult<Tuning>(*response);
  for (const v1::WindowScore& score : response->curve()) {
    tuning.curve.push_back(
        {score.percent(), score.errors(), score.loo_error(), score.cell_share()});
  }
  tuning.best_window_percent = response->best_window_percent();
  tuning.applied = response->applied();
  return tuning;
}

absl::StatusOr<Sweep> Client::SweepSnn(std::string_view collection, const SweepOptions& options,
                                       const ProgressSink& progress) const {
  auto request = TrialRequest<v1::SweepSnnRequest>(collection, options);
  if (options.max_s) request.set_max_s(*options.max_s);
  const auto response = connection_->Await(&Stub::SweepSnn, request, progress);
  if (!response.ok()) return response.status();
  auto sweep = TrialResult<Sweep>(*response);
  for (const v1::SnnScore& score : response->curve()) {
    sweep.curve.push_back({score.s(), score.mean_roc_auc()});
  }
  sweep.best_s = response->best_s();
  return sweep;
}

}  // namespace warpkin
