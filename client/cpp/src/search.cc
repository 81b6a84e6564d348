// Searches, distances and graphs.
#include <algorithm>

#include "client/cpp/src/connection.h"
#include "client/cpp/src/convert.h"
#include "client/cpp/src/fill.h"

namespace warpkin {
namespace {

using Pace = Connection::Pace;
using Stub = Connection::Stub;

constexpr size_t kMatrixRowBytes = transport::kMaxRequestBytes / 4;

void EncodeOptions(const SearchOptions& options, v1::SearchOptions& wire) {
  if (options.k) wire.set_k(*options.k);
  if (options.max_distance) wire.set_max_distance(*options.max_distance);
  EncodeDistance(options, wire);
  EncodeFilter(options.filter, wire);
  wire.set_pruning(EncodeEnum(options.pruning));
  wire.set_paths(options.paths);
}

std::vector<PointPair> DecodePath(const v1::Path& wire) {
  std::vector<PointPair> path(std::min(wire.a_size(), wire.b_size()));
  for (int i = 0; std::cmp_less(i, path.size()); ++i) path[i] = {wire.a(i), wire.b(i)};
  return path;
}

// Whether the answer is sure to fit one message, however long its ids and labels.
bool FitsOneMessage(const SearchOptions& options) {
  constexpr int64_t kMostNeighbors = 5'000;
  return !options.paths && (options.k ? *options.k <= kMostNeighbors : !options.max_distance);
}

// Turns the columns of a batch's messages back into answers.
class AnswerReader {
 public:
  explicit AnswerReader(const Sink<Answer>& sink) : sink_(sink) {}

  absl::Status Take(const v1::SearchBatchResponse& wire) {
    if (!IsWellFormed(wire)) return MalformedReply();
    DecodeEcho(wire, answer_);
    int next = 0;
    for (int i = 0; i < wire.neighbor_counts_size(); ++i) {
      const int64_t missing = wire.neighbor_counts(i) - std::ssize(answer_.neighbors);
      if (missing < 0 || missing > wire.ids_size() - next) return MalformedReply();
      for (const int64_t end = next + missing; next < end; ++next) AddNeighbor(wire, next);
      Decode(wire.reports(), i, answer_.report);
      answer_.resampled = wire.resampled(i);
      if (absl::Status status = sink_(answer_); !status.ok()) return status;
      answer_.neighbors.clear();
      ++answer_.query;
    }
    for (; next < wire.ids_size(); ++next) AddNeighbor(wire, next);
    return absl::OkStatus();
  }

 private:
  static bool IsWellFormed(const v1::SearchBatchResponse& wire) {
    const int neighbors = wire.ids_size();
    const int answers = wire.neighbor_counts_size();
    return wire.labels_size() == neighbors && wire.distances_size() == neighbors &&
           wire.shared_size() == wire.primary_distances_size() &&
           wire.resampled_size() == answers && HasRows(wire.reports(), answers);
  }

  void AddNeighbor(const v1::SearchBatchResponse& wire, int index) {
    Neighbor& neighbor = answer_.neighbors.emplace_back();
    neighbor.id = wire.ids(index);
    neighbor.label = wire.labels(index);
    neighbor.distance = wire.distances(index);
    if (index < wire.shared_size()) {
      neighbor.shared = wire.shared(index);
      neighbor.primary_distance = wire.primary_distances(index);
    }
    if (index < wire.paths_size()) neighbor.path = DecodePath(wire.paths(index));
  }

  const Sink<Answer>& sink_;
  Answer answer_;
};

// Turns a matrix's messages back into a header and rows.
class MatrixReader {
 public:
  MatrixReader(const Sink<MatrixHeader>& header_sink, const Sink<std::vector<double>>& row_sink)
      : header_sink_(header_sink), row_sink_(row_sink) {}

  absl::Status Take(const v1::DistanceMatrixResponse& wire) {
    if (wire.has_settings()) DecodeEcho(wire, header_);
    header_.row_ids.insert(header_.row_ids.end(), wire.row_ids().begin(), wire.row_ids().end());
    header_.column_ids.insert(header_.column_ids.end(), wire.column_ids().begin(),
                              wire.column_ids().end());
    if (wire.distances().empty()) return absl::OkStatus();
    absl::Status status = Announce();
    for (int i = 0; i < wire.distances_size() && status.ok(); ++i) {
      row_.push_back(wire.distances(i));
      if (row_.size() < header_.column_ids.size()) continue;
      status = row_sink_(row_);
      row_.clear();
    }
    return status;
  }

  // Hands over the header unless that has been done.
  absl::Status Announce() {
    if (announced_) return absl::OkStatus();
    announced_ = true;
    return header_sink_(header_);
  }

 private:
  const Sink<MatrixHeader>& header_sink_;
  const Sink<std::vector<double>>& row_sink_;
  MatrixHeader header_;
  bool announced_ = false;
  std::vector<double> row_;
};

}  // namespace

absl::StatusOr<Answer> Client::Search(std::string_view collection, const Query& query,
                                      const SearchOptions& options) const {
  if (!FitsOneMessage(options)) {
    std::vector<Answer> answers;
    absl::Status status =
        SearchBatch(collection, SourceOf<Query>({query}), options, SinkInto(answers));
    if (!status.ok()) return status;
    if (answers.size() != 1) return MalformedReply();
    return std::move(answers.front());
  }
  auto request = RequestFor<v1::SearchRequest>(collection);
  Encode(query, *request.mutable_query());
  EncodeOptions(options, *request.mutable_options());
  const auto response = connection_->Call(&Stub::Search, request, Pace::kWork);
  if (!response.ok()) return response.status();
  Answer answer{.report = Decode(response->report()), .resampled = response->resampled()};
  DecodeEcho(*response, answer);
  for (const v1::Neighbor& wire : response->neighbors()) {
    answer.neighbors.push_back(
        {wire.id(), wire.label(), wire.distance(), wire.shared(), wire.primary_distance()});
  }
  return answer;
}

absl::Status Client::SearchBatch(std::string_view collection, const Source<Query>& queries,
                                 const SearchOptions& options, const Sink<Answer>& sink,
                                 const ProgressSink& progress) const {
  auto first = RequestFor<v1::SearchBatchRequest>(collection);
  EncodeOptions(options, *first.mutable_options());
  AnswerReader reader(sink);
  return connection_->Exchange(
      &Stub::SearchBatch, std::move(first), FillQueries(queries), [&](const auto& response) {
        return response.has_progress() ? Notify(progress, response.progress())
                                       : reader.Take(response);
      });
}

absl::StatusOr<PairDistance> Client::Distance(std::string_view collection, const Query& a,
                                              const Query& b,
                                              const DistanceOptions& options) const {
  auto request = RequestFor<v1::DistanceRequest>(collection);
  Encode(a, *request.mutable_a());
  Encode(b, *request.mutable_b());
  EncodeDistance(options, request);
  request.set_path(options.path);
  request.set_shared_ids(options.shared_ids);
  const auto response = connection_->Call(&Stub::Distance, request, Pace::kWork);
  if (!response.ok()) return response.status();
  PairDistance pair{.distance = response->distance(),
                    .primary_distance = response->primary_distance(),
                    .shared = response->shared(),
                    .shared_ids = {response->shared_ids().begin(), response->shared_ids().end()},
                    .report = Decode(response->report()),
                    .path = DecodePath(response->path()),
                    .resampled = response->resampled()};
  DecodeEcho(*response, pair);
  return pair;
}

absl::Status Client::DistanceMatrix(std::string_view collection, const MatrixOptions& options,
                                    const Sink<MatrixHeader>& header,
                                    const Sink<std::vector<double>>& row,
                                    const ProgressSink& progress) const {
  auto request = RequestFor<v1::DistanceMatrixRequest>(collection);
  for (const Query& query : options.columns) Encode(query, *request.add_columns());
  EncodeFilter(options.filter, request);
  EncodeDistance(options, request);
  std::optional<MatrixHeader> whole;
  const Sink<MatrixHeader> start_block = [&](const MatrixHeader& block) {
    if (whole) {
      const bool same = block.column_ids == whole->column_ids && block.settings == whole->settings;
      return same ? absl::OkStatus()
                  : absl::AbortedError("the collection changed while the matrix was computed");
    }
    whole = block;
    if (!options.rows.empty()) whole->row_ids.clear();
    for (const Query& query : options.rows) whole->row_ids.push_back(query.id);
    return header(*whole);
  };
  absl::Status status;
  auto next = options.rows.begin();
  do {
    request.clear_rows();
    for (size_t bytes = 0; next != options.rows.end() && bytes < kMatrixRowBytes; ++next) {
      v1::Query& wire = *request.add_rows();
      Encode(*next, wire);
      bytes += wire.ByteSizeLong() + kFramingBytes;
    }
    MatrixReader reader(start_block, row);
    status = connection_->Download(&Stub::DistanceMatrix, request, [&](const auto& response) {
      return response.has_progress() ? Notify(progress, response.progress())
                                     : reader.Take(response);
    });
    if (status.ok()) status = reader.Announce();
  } while (status.ok() && next != options.rows.end());
  return status;
}

absl::StatusOr<Prepared> Client::Prepare(std::string_view collection, const Query& query,
                                         const Comparison& comparison) const {
  auto request = RequestFor<v1::PrepareRequest>(collection);
  Encode(query, *request.mutable_query());
  Encode(comparison, *request.mutable_comparison());
  const auto response = connection_->Call(&Stub::Prepare, request, Pace::kLookUp);
  if (!response.ok()) return response.status();
  return Prepared{
      {ToVector(response->values()), response->channels(), ChannelNamesOf(response->settings())},
      response->radius(),
      Decode(response->settings())};
}

absl::StatusOr<GraphBuild> Client::BuildGraph(std::string_view collection, int s,
                                              const Comparison& comparison,
                                              const ProgressSink& progress) const {
  auto request = RequestFor<v1::BuildGraphRequest>(collection);
  request.set_s(s);
  Encode(comparison, *request.mutable_comparison());
  const auto response = connection_->Await(&Stub::BuildGraph, request, progress);
  if (!response.ok()) return response.status();
  return GraphBuild{Decode(response->graph()), Decode(response->report())};
}

absl::StatusOr<int> Client::DropGraphs(std::string_view collection,
                                       const Comparison& comparison) const {
  auto request = RequestFor<v1::DropGraphsRequest>(collection);
  Encode(comparison, *request.mutable_comparison());
  const auto response =
      connection_->Call(&Connection::Stub::DropGraphs, request, Connection::Pace::kLookUp);
  if (!response.ok()) return response.status();
  return response->dropped();
}

}  // namespace warpkin
