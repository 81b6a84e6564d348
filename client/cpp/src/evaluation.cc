// Classifying, evaluating and tuning.
#include "client/cpp/src/connection.h"
#include "client/cpp/src/convert.h"
#include "client/cpp/src/fill.h"

namespace warpkin {
namespace {

using Stub = Connection::Stub;

void EncodeSample(const Sample& sample, v1::Sample& wire) {
  wire.set_size(sample.size);
  wire.set_seed(sample.seed);
}

template <class Request, class Options>
Request TrialRequest(std::string_view collection, const Options& options) {
  auto request = RequestFor<Request>(collection);
  Encode(options.comparison, *request.mutable_comparison());
  EncodeSample(options.sample, *request.mutable_sample());
  return request;
}

Trial DecodeTrial(const v1::Trial& wire) {
  return {wire.labelled_count(), wire.class_count(), wire.query_count(), wire.sampled(),
          wire.seed()};
}

template <class Result, class Response>
Result TrialResult(const Response& wire) {
  return {.trial = DecodeTrial(wire.trial()),
          .seconds = wire.seconds(),
          .settings = Decode(wire.settings())};
}

Evaluation DecodeEvaluation(const v1::EvaluateResponse& wire) {
  auto evaluation = TrialResult<Evaluation>(wire);
  DecodeEcho(wire, evaluation);
  evaluation.errors = wire.errors();
  evaluation.loo_error = wire.loo_error();
  evaluation.mean_roc_auc = wire.mean_roc_auc();
  const v1::Histogram& histogram = wire.histogram();
  evaluation.histogram = {histogram.bin_width(), ToVector(histogram.within()),
                          ToVector(histogram.between())};
  if (wire.has_contrast()) evaluation.contrast = wire.contrast();
  return evaluation;
}

template <class Response>
std::vector<Candidate> DecodeCandidates(const Response& response) {
  std::vector<Candidate> candidates;
  for (const v1::Candidate& wire : response.candidates()) {
    candidates.push_back(
        {Decode(wire.comparison()), DecodeEnum<Normalize>(wire.normalize()).value_or(Normalize::kZ),
         wire.query_count(), wire.errors(), wire.loo_error(), wire.smoothed_error()});
  }
  return candidates;
}

Tuning DecodeTuning(const v1::TuneResponse& wire) {
  auto tuning = TrialResult<Tuning>(wire);
  for (const v1::WindowScore& score : wire.curve()) {
    tuning.curve.push_back(
        {score.percent(), score.errors(), score.loo_error(), score.cell_share()});
  }
  tuning.best_window_percent = wire.best_window_percent();
  tuning.applied = wire.applied();
  tuning.candidates = DecodeCandidates(wire);
  return tuning;
}

Sweep DecodeSweep(const v1::SweepSnnResponse& wire) {
  auto sweep = TrialResult<Sweep>(wire);
  for (const v1::SnnScore& score : wire.curve()) {
    sweep.curve.push_back({score.s(), score.mean_roc_auc()});
  }
  sweep.best_s = wire.best_s();
  return sweep;
}

Recommendation DecodeRecommendation(const v1::Recommendation& wire) {
  Recommendation recommendation{.comparison = Decode(wire.comparison()),
                                .loo_error = wire.loo_error(),
                                .reason = wire.reason()};
  if (wire.has_snn()) recommendation.snn = Snn{wire.snn().s()};
  if (wire.has_mean_roc_auc()) recommendation.mean_roc_auc = wire.mean_roc_auc();
  return recommendation;
}

MeasureComparison DecodeMeasureComparison(const v1::CompareMeasuresResponse& wire) {
  MeasureComparison result{.for_classifying = DecodeRecommendation(wire.for_classifying()),
                           .for_ranking = DecodeRecommendation(wire.for_ranking()),
                           .trial = DecodeTrial(wire.trial()),
                           .seconds = wire.seconds(),
                           .candidates = DecodeCandidates(wire)};
  for (const v1::MeasureScores& measure : wire.measures()) {
    MeasureScores& scores = result.measures.emplace_back();
    scores.alone = DecodeEvaluation(measure.alone());
    if (measure.has_sweep()) scores.sweep = DecodeSweep(measure.sweep());
    if (measure.has_snn()) scores.snn = DecodeEvaluation(measure.snn());
  }
  for (const v1::TuneResponse& tuning : wire.tunings()) {
    result.tunings.push_back(DecodeTuning(tuning));
  }
  for (const v1::Omission& omission : wire.omissions()) {
    result.omissions.push_back(
        {omission.measure(), omission.score(), omission.reason(), omission.ties()});
  }
  return result;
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
  return DecodeEvaluation(*response);
}

absl::StatusOr<Tuning> Client::Tune(std::string_view collection, const TuneOptions& options,
                                    const ProgressSink& progress) const {
  auto request = TrialRequest<v1::TuneRequest>(collection, options);
  request.set_apply(options.apply);
  request.set_all(options.all);
  if (options.normalize) request.set_normalize(EncodeEnum(*options.normalize));
  const auto response = connection_->Await(&Stub::Tune, request, progress);
  if (!response.ok()) return response.status();
  return DecodeTuning(*response);
}

absl::StatusOr<Sweep> Client::SweepSnn(std::string_view collection, const SweepOptions& options,
                                       const ProgressSink& progress) const {
  auto request = TrialRequest<v1::SweepSnnRequest>(collection, options);
  if (options.max_s) request.set_max_s(*options.max_s);
  const auto response = connection_->Await(&Stub::SweepSnn, request, progress);
  if (!response.ok()) return response.status();
  return DecodeSweep(*response);
}

absl::StatusOr<MeasureComparison> Client::CompareMeasures(std::string_view collection,
                                                          const CompareOptions& options,
                                                          const ProgressSink& progress) const {
  auto request = RequestFor<v1::CompareMeasuresRequest>(collection);
  Encode(options.parameters, *request.mutable_parameters());
  EncodeSample(options.sample, *request.mutable_sample());
  for (const std::string& measure : options.measures) request.add_measures(measure);
  if (options.s) request.set_s(*options.s);
  request.set_skip_tuning(options.skip_tuning);
  const auto response = connection_->Await(&Stub::CompareMeasures, request, progress);
  if (!response.ok()) return response.status();
  if (response->measures().empty()) return MalformedReply();
  return DecodeMeasureComparison(*response);
}

}  // namespace warpkin
