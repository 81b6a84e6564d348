// Motifs and anomalies.
#include "client/cpp/src/connection.h"
#include "client/cpp/src/convert.h"
#include "client/cpp/src/convert_recordings.h"

namespace warpkin {
namespace {

using Stub = Connection::Stub;

template <class Message>
void EncodeScope(const ItemScope& scope, Message& wire) {
  EncodeFilter(scope.filter, wire);
  EncodeRange(scope.times, scope.positions, wire);
}

template <class Request>
Request DiscoveryRequest(std::string_view collection, const DiscoveryOptions& options) {
  auto request = RequestFor<Request>(collection);
  if (options.k) request.set_k(*options.k);
  if (options.length) request.set_length(*options.length);
  request.set_spacing(options.spacing);
  Encode(options.comparison, *request.mutable_comparison());
  EncodeScope(options.scope, request);
  return request;
}

Coverage DecodeCoverage(const v1::Coverage& wire) {
  return {wire.item_count(), wire.length(),         wire.spacing(),         wire.length_suggested(),
          wire.note(),       Decode(wire.report()), Decode(wire.settings())};
}

void AddFindings(const v1::FindMotifsResponse& response, Motifs& found) {
  for (const v1::Motif& wire : response.motifs()) {
    Motif motif{Decode(wire.a()), Decode(wire.b()), wire.distance()};
    for (const v1::Match& other : wire.occurrences()) motif.occurrences.push_back(Decode(other));
    found.motifs.push_back(std::move(motif));
  }
}

void AddFindings(const v1::FindAnomaliesResponse& response, Anomalies& found) {
  for (const v1::Anomaly& wire : response.anomalies()) {
    found.anomalies.push_back({Decode(wire.item()), Decode(wire.neighbor()), wire.distance()});
  }
}

// Joins the messages that follow the call's progress.
template <class Result, class Method, class Request>
absl::StatusOr<Result> Gather(const Connection& connection, Method method, const Request& request,
                              const ProgressSink& progress) {
  Result found;
  bool complete = false;
  const absl::Status status = connection.Download(method, request, [&](const auto& response) {
    if (response.has_progress()) return Notify(progress, response.progress());
    AddFindings(response, found);
    complete = response.has_coverage();
    if (complete) found.coverage = DecodeCoverage(response.coverage());
    return absl::OkStatus();
  });
  if (!status.ok()) return status;
  if (!complete) return MalformedReply();
  return found;
}

}  // namespace

absl::StatusOr<Motifs> Client::FindMotifs(std::string_view collection, const MotifOptions& options,
                                          const ProgressSink& progress) const {
  auto request = DiscoveryRequest<v1::FindMotifsRequest>(collection, options);
  request.set_occurrences(options.occurrences);
  if (options.occurrence_distance) request.set_occurrence_distance(*options.occurrence_distance);
  return Gather<Motifs>(*connection_, &Stub::FindMotifs, request, progress);
}

absl::StatusOr<Anomalies> Client::FindAnomalies(std::string_view collection,
                                                const AnomalyOptions& options,
                                                const ProgressSink& progress) const {
  auto request = DiscoveryRequest<v1::FindAnomaliesRequest>(collection, options);
  request.set_neighbor(options.neighbor);
  request.set_reference_collection(options.reference_collection);
  if (options.reference) EncodeScope(*options.reference, *request.mutable_reference());
  return Gather<Anomalies>(*connection_, &Stub::FindAnomalies, request, progress);
}

}  // namespace warpkin
