// Motifs and anomalies.
#include "server/db/discovery.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/stopwatch.h"
#include "fmt/core.h"
#include "server/api/decode.h"
#include "server/api/decode_recordings.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"
#include "server/api/handlers/stream.h"

namespace warpkin::server::handlers {
namespace {

constexpr int64_t kMaxFindings = 10'000;
constexpr int64_t kMaxOccurrences = 1'000;
constexpr int64_t kMaxOccurrencesInAll = 1'000'000;

absl::Status RequireWithin(const char* field, int64_t value, int64_t least, int64_t most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(field, " must be from ", least, " to ", most, ", and is ", value));
}

// From a request or its reference. Series have no range.
template <class Message>
absl::StatusOr<core::SearchRange> RangeIn(const db::View& view, const Message& wire) {
  WK_ASSIGN_OR_RETURN(const core::SearchRange range, SearchRangeOf(wire));
  const bool bounded = range.times.bounded() || range.from_position || range.to_position;
  if (!bounded || view.kind() == CollectionKind::kRecordings) return range;
  return absl::InvalidArgumentError(
      "the collection holds series, which take no range of times or positions; use a filter");
}

std::string Explain(const core::SuggestedLength& suggested) {
  if (suggested.period == 0) {
    return fmt::format("the data shows no period, so the length of {} points is only a guess",
                       suggested.length);
  }
  return fmt::format(
      "chose a length of {} points, since the data repeats every {} "
      "(autocorrelation {:.2f})",
      suggested.length, suggested.period, suggested.correlation);
}

// Fills `options` from the fields that both requests have, and notes the items' size in `coverage`.
// Without a length it reads the data, so call it after every cheap check.
template <class Request>
absl::Status DecodeItems(const Request& request, const db::View& view,
                         core::DiscoveryOptions& options, v1::Coverage& coverage) {
  WK_ASSIGN_OR_RETURN(options.comparison, DecodeComparison(request.comparison(), view.settings()));
  WK_ASSIGN_OR_RETURN(options.filter, FilterOf(request));
  WK_ASSIGN_OR_RETURN(options.range, RangeIn(view, request));
  if (request.has_k()) {
    WK_RETURN_IF_ERROR(RequireWithin("k", request.k(), 1, kMaxFindings));
    options.k = request.k();
  }
  if (view.kind() == CollectionKind::kSeries) {
    if (!request.has_length() && request.spacing().empty()) return absl::OkStatus();
    return absl::InvalidArgumentError(
        "the collection holds series, which are compared whole and take no length or spacing; to "
        "search within them, import them as recordings");
  }
  WK_ASSIGN_OR_RETURN(options.spacing, core::Spacing::Parse(request.spacing()));
  if (request.has_length()) {
    WK_RETURN_IF_ERROR(
        RequireWithin("the length", request.length(), core::kMinItemLength, core::kMaxLength));
    options.length = static_cast<int>(request.length());
  } else {
    WK_ASSIGN_OR_RETURN(const core::SuggestedLength suggested, db::SuggestLength(view, options));
    options.length = suggested.length;
    coverage.set_length_suggested(true);
    coverage.set_note(Explain(suggested));
  }
  coverage.set_length(options.length);
  coverage.set_spacing(options.spacing.PointsFor(options.length));
  return absl::OkStatus();
}

absl::Status DecodeOccurrences(const v1::FindMotifsRequest& request, core::MotifOptions& options) {
  WK_RETURN_IF_ERROR(RequireWithin("occurrences", request.occurrences(), 0, kMaxOccurrences));
  options.occurrences = request.occurrences();
  if (options.occurrences > 0 && request.k() > kMaxOccurrencesInAll / request.occurrences()) {
    return absl::InvalidArgumentError(
        absl::StrCat("k times occurrences must be ", kMaxOccurrencesInAll, " at most"));
  }
  if (!request.has_occurrence_distance()) return absl::OkStatus();
  if (options.occurrences == 0) {
    return absl::InvalidArgumentError("an occurrence distance needs a number of occurrences");
  }
  options.occurrence_radius = request.occurrence_distance();
  return absl::OkStatus();
}

absl::Status DecodeNeighbors(const v1::FindAnomaliesRequest& request, const db::View& view,
                             core::AnomalyOptions& options) {
  if (request.has_neighbor()) {
    WK_RETURN_IF_ERROR(RequireWithin("neighbor", request.neighbor(), 1, core::kMaxAnomalyNeighbor));
    options.neighbor = request.neighbor();
  }
  if (!request.has_reference() && request.reference_collection().empty()) return absl::OkStatus();
  core::Reference& reference = options.reference.emplace();
  WK_ASSIGN_OR_RETURN(reference.filter, FilterOf(request.reference()));
  WK_ASSIGN_OR_RETURN(reference.range, RangeIn(view, request.reference()));
  return absl::OkStatus();
}

// `length` is that of a subsequence.
v1::Match EncodeItem(const core::Item& item, int length, double distance) {
  const core::Metadata& metadata = item.metadata();
  db::Matches::Recording source{metadata.id, metadata.label};
  db::Matches::Match match{.start = item.start, .distance = distance};
  if (item.series != nullptr) {
    length = item.series->values.view().length();
  } else if (item.recording->clock() != core::Clock::kNone) {
    source.clock = item.recording->clock();
    match.start_time = item.recording->TimeAt(item.start);
    match.end_time = item.recording->TimeAt(item.start + length - 1);
  }
  v1::Match wire;
  Encode(source, match, length, wire);
  return wire;
}

v1::Motif EncodeFinding(const core::Motif& motif, int length) {
  v1::Motif wire;
  *wire.mutable_a() = EncodeItem(motif.a, length, motif.distance);
  *wire.mutable_b() = EncodeItem(motif.b, length, motif.distance);
  wire.set_distance(motif.distance);
  for (const core::ItemMatch& other : motif.occurrences) {
    *wire.add_occurrences() = EncodeItem(other.item, length, other.distance);
  }
  return wire;
}

v1::Anomaly EncodeFinding(const core::Anomaly& anomaly, int length) {
  v1::Anomaly wire;
  *wire.mutable_item() = EncodeItem(anomaly.item, length, anomaly.distance);
  *wire.mutable_neighbor() = EncodeItem(anomaly.neighbor, length, anomaly.distance);
  wire.set_distance(anomaly.distance);
  return wire;
}

// Sends the findings, each through the field that `add` extends, and then their coverage. If there
// are none, its note gets `why_none`.
template <class Finding, class Response, class Wire>
absl::Status Send(const std::vector<Finding>& findings, Wire* (Response::*add)(),
                  v1::Coverage coverage, const char* why_none, Writer<Response> write) {
  ChunkedWriter replies(write);
  for (const Finding& finding : findings) {
    Wire wire = EncodeFinding(finding, static_cast<int>(coverage.length()));
    WK_RETURN_IF_ERROR(replies.MakeRoom(wire.ByteSizeLong()));
    *(replies.message().*add)() = std::move(wire);
  }
  if (findings.empty()) {
    absl::StrAppend(coverage.mutable_note(), coverage.note().empty() ? "" : "; ", why_none);
  }
  *replies.message().mutable_coverage() = std::move(coverage);
  return replies.Send();
}

}  // namespace

absl::Status FindMotifs(Call& call, const v1::FindMotifsRequest& request,
                        Writer<v1::FindMotifsResponse> write) {
  const Stopwatch stopwatch;
  WK_ASSIGN_OR_RETURN(const auto view, db::View::Open(call, request.collection()));
  core::MotifOptions options;
  v1::Coverage coverage;
  WK_RETURN_IF_ERROR(DecodeOccurrences(request, options));
  WK_RETURN_IF_ERROR(DecodeItems(request, view, options, coverage));
  WK_ASSIGN_OR_RETURN(const core::Motifs found, db::FindMotifs(view, options, ProgressTo(write)));
  coverage.set_item_count(static_cast<int64_t>(found.items));
  Encode(found.stats, stopwatch.Seconds(), *coverage.mutable_report());
  Encode(view, options.comparison, *coverage.mutable_settings());
  const char* why_none = view.kind() == CollectionKind::kSeries
                             ? "a motif needs two series"
                             : "a motif needs two stretches that are not flat and do not clash";
  return Send(found.motifs, &v1::FindMotifsResponse::add_motifs, coverage, why_none, write);
}

absl::Status FindAnomalies(Call& call, const v1::FindAnomaliesRequest& request,
                           Writer<v1::FindAnomaliesResponse> write) {
  const Stopwatch stopwatch;
  WK_ASSIGN_OR_RETURN(const auto view, db::View::Open(call, request.collection()));
  std::optional<db::View> other;
  const std::string& other_name = request.reference_collection();
  if (!other_name.empty() && other_name != request.collection()) {
    WK_ASSIGN_OR_RETURN(db::View opened, db::View::Open(call, other_name));
    other.emplace(std::move(opened));
  }
  core::AnomalyOptions options;
  v1::Coverage coverage;
  WK_RETURN_IF_ERROR(DecodeNeighbors(request, view, options));
  WK_RETURN_IF_ERROR(DecodeItems(request, view, options, coverage));
  WK_ASSIGN_OR_RETURN(
      const core::Anomalies found,
      db::FindAnomalies(view, other ? &*other : nullptr, options, ProgressTo(write)));
  coverage.set_item_count(static_cast<int64_t>(found.items));
  Encode(found.stats, stopwatch.Seconds(), *coverage.mutable_report());
  // The reference's settings are the ones that prepared the items.
  Encode(other ? *other : view, options.comparison, *coverage.mutable_settings());
  return Send(found.anomalies, &v1::FindAnomaliesResponse::add_anomalies, coverage,
              "nothing has enough neighbours that do not clash with it", write);
}

}  // namespace warpkin::server::handlers
