// Distances between given series.
#include <algorithm>

#include "common/stopwatch.h"
#include "core/base/slices.h"
#include "core/pairwise/pairs.h"
#include "core/pairwise/square_matrix.h"
#include "core/series/prepare.h"
#include "core/snn/pairs.h"
#include "server/api/handlers/handlers.h"
#include "server/api/handlers/read_context.h"

namespace warpkin::server::handlers {
namespace {

using Queries = std::span<const core::Query>;
using MatrixOutbox = ChunkedWriter<v1::DistanceMatrixResponse>;

bool IsResampled(const core::Settings& settings, const core::Query& query) {
  return settings.ComparedLength(query.values.length()) != query.values.length();
}

absl::Status AddSnnDistance(const ReadContext& inquiry, const core::Query& a, const core::Query& b,
                            bool shared_ids, v1::DistanceResponse& response) {
  const Stopwatch stopwatch;
  WK_ASSIGN_OR_RETURN(const core::SnnPair pair, inquiry.call().Compute([&](core::Job& job) {
    return core::SnnDistance(inquiry.snapshot(), inquiry.comparison, *inquiry.snn, a, b, job);
  }));
  const Totals searches{2, pair.stats, stopwatch.Seconds()};
  inquiry.collection().Count(searches);
  Encode(searches.report, searches.seconds, *response.mutable_report());
  response.set_distance(pair.distance);
  response.set_shared(static_cast<int>(pair.shared.size()));
  if (shared_ids) {
    for (const core::Series* series : pair.shared) response.add_shared_ids(series->id);
  }
  return absl::OkStatus();
}

// The rows or the columns of a matrix.
absl::StatusOr<std::vector<core::Query>> DecodeAxis(
    const google::protobuf::RepeatedPtrField<v1::Query>& wire, const core::Snapshot& snapshot,
    const core::Filter& filter, const char* noun) {
  if (!wire.empty()) return DecodeQueries(wire, snapshot, noun, 0);
  std::vector<core::Query> stored;
  for (const core::SeriesPtr& series : snapshot.List(filter, "", snapshot.size())) {
    stored.push_back(core::Query::Stored(*series));
  }
  return stored;
}

absl::Status AddIds(Queries axis, google::protobuf::RepeatedPtrField<std::string>& ids,
                    MatrixOutbox& outbox) {
  for (const core::Query& query : axis) {
    std::string id = query.left_out == nullptr ? "" : query.left_out->id;
    WK_RETURN_IF_ERROR(outbox.MakeRoom(id.size()));
    ids.Add(std::move(id));
  }
  return absl::OkStatus();
}

std::vector<core::ValuesView> ValuesOfEach(Queries queries) {
  std::vector<core::ValuesView> views;
  for (const core::Query& query : queries) views.push_back(query.values);
  return views;
}

size_t RowsAtOnce(const Call& call, size_t columns) {
  constexpr size_t kMostDistances = size_t{1} << 22;
  return std::min(call.ItemsAtOnce(columns * sizeof(double)), kMostDistances / columns + 1);
}

// Sends the distances that compute(block, job) gives for each block of rows.
template <class Compute>
absl::Status SendBlocks(const Call& call, Queries rows, size_t columns, const Compute& compute,
                        MatrixOutbox& outbox) {
  return core::ForEachSlice(rows, RowsAtOnce(call, columns), [&](Queries block) {
    WK_ASSIGN_OR_RETURN(const auto scratch, call.Scratch(block.size() * columns * sizeof(double)));
    WK_ASSIGN_OR_RETURN(const std::vector<double> distances,
                        call.Compute([&](core::Job& job) { return compute(block, job); }));
    return core::ForEachSlice(std::span(distances), transport::kChunkBytes / sizeof(double),
                              [&](auto part) {
                                outbox.message().mutable_distances()->Add(part.begin(), part.end());
                                return outbox.Send();
                              });
  });
}

absl::Status SendPrimary(const ReadContext& inquiry, Queries rows, Queries columns,
                         MatrixOutbox& outbox) {
  const Call& call = inquiry.call();
  size_t values = 0;
  for (const core::Query& column : columns) {
    values += size_t{1} * inquiry.settings().ComparedLength(column.values.length()) *
              column.values.channels;
  }
  const auto stored = &core::Query::left_out;
  const bool square =
      std::ranges::all_of(rows, stored) && std::ranges::equal(rows, columns, {}, stored, stored);
  WK_ASSIGN_OR_RETURN(const auto scratch,
                      call.Scratch(values * sizeof(double) +
                                   (square ? core::SquareMatrix::MemoryBytes(rows.size()) : 0)));
  const std::vector<core::ValuesView> series = ValuesOfEach(columns);
  WK_ASSIGN_OR_RETURN(const core::DistanceColumns laid_out, call.Compute([&](core::Job&) {
    return core::DistanceColumns::Create(inquiry.settings(), inquiry.comparison, series);
  }));
  core::SquareMatrix among(laid_out, series);
  const auto compute = [&](Queries block, core::Job& job) {
    return square ? among.Rows(block.data() - rows.data(), block.size(), job)
                  : laid_out.Matrix(ValuesOfEach(block), job);
  };
  return SendBlocks(call, rows, columns.size(), compute, outbox);
}

absl::Status SendSnn(ReadContext& inquiry, Queries rows, Queries columns,
                     const ProgressWriter& progress, MatrixOutbox& outbox) {
  constexpr size_t kBytesPerNeighbor = 32;
  const Call& call = inquiry.call();
  const core::Snn& snn = *inquiry.snn;
  // Without a graph, each block searches again for every column's neighbours.
  const size_t block_rows = std::min(rows.size(), RowsAtOnce(call, columns.size()));
  const size_t searches =
      rows.size() + (rows.size() + block_rows - 1) / block_rows * columns.size();
  if (searches > inquiry.snapshot().size()) {
    WK_RETURN_IF_ERROR(inquiry.ObtainGraph(snn.s, progress));
  } else {
    inquiry.graph = {
        inquiry.collection().Graphs().FindReady(inquiry.snapshot(), inquiry.comparison, snn.s)};
  }
  WK_ASSIGN_OR_RETURN(const auto scratch,
                      call.Scratch((block_rows + columns.size()) * snn.s * kBytesPerNeighbor));
  const auto compute = [&](Queries block, core::Job& job) -> absl::StatusOr<std::vector<double>> {
    WK_ASSIGN_OR_RETURN(core::SnnBlock result,
                        core::SnnMatrix(inquiry.snapshot(), inquiry.comparison, snn, block, columns,
                                        inquiry.graph.graph.get(), job));
    return std::move(result.distances);
  };
  return SendBlocks(call, rows, columns.size(), compute, outbox);
}

}  // namespace

absl::Status Distance(Call& call, const v1::DistanceRequest& request,
                      v1::DistanceResponse& response) {
  WK_ASSIGN_OR_RETURN(const ReadContext inquiry,
                      ReadContext::Open(call, request.collection(), request));
  if (request.shared_ids() && !inquiry.snn) {
    return absl::InvalidArgumentError("shared neighbours exist only under SNN: give an s");
  }
  WK_ASSIGN_OR_RETURN(const auto a,
                      DecodeQuery(request.a(), inquiry.snapshot(), "the first series"));
  WK_ASSIGN_OR_RETURN(const auto b,
                      DecodeQuery(request.b(), inquiry.snapshot(), "the second series"));
  WK_ASSIGN_OR_RETURN(const double primary, call.Compute([&](core::Job& job) {
    return core::Distance(inquiry.settings(), inquiry.comparison, a.values, b.values, job);
  }));
  response.set_distance(primary);
  response.set_primary_distance(primary);
  response.set_resampled(IsResampled(inquiry.settings(), a) || IsResampled(inquiry.settings(), b));
  inquiry.EchoInto(response);
  if (inquiry.snn)
    WK_RETURN_IF_ERROR(AddSnnDistance(inquiry, a, b, request.shared_ids(), response));
  return request.path() ? inquiry.Align(a.values, b.values, *response.mutable_path())
                        : absl::OkStatus();
}

absl::Status DistanceMatrix(Call& call, const v1::DistanceMatrixRequest& request,
                            Writer<v1::DistanceMatrixResponse> write) {
  WK_ASSIGN_OR_RETURN(ReadContext inquiry, ReadContext::Open(call, request.collection(), request));
  WK_ASSIGN_OR_RETURN(const core::Filter filter, FilterOf(request));
  const auto axis = [&](const auto& wire, const char* noun) {
    return call.Compute(
        [&](core::Job&) { return DecodeAxis(wire, inquiry.snapshot(), filter, noun); });
  };
  WK_ASSIGN_OR_RETURN(const auto rows, axis(request.rows(), "row"));
  WK_ASSIGN_OR_RETURN(const auto columns, axis(request.columns(), "column"));
  MatrixOutbox outbox(write);
  inquiry.EchoInto(outbox.message());
  WK_RETURN_IF_ERROR(AddIds(rows, *outbox.message().mutable_row_ids(), outbox));
  WK_RETURN_IF_ERROR(AddIds(columns, *outbox.message().mutable_column_ids(), outbox));
  WK_RETURN_IF_ERROR(outbox.Send());
  if (rows.empty() || columns.empty()) return absl::OkStatus();
  return inquiry.snn ? SendSnn(inquiry, rows, columns, ProgressTo(write), outbox)
                     : SendPrimary(inquiry, rows, columns, outbox);
}

absl::Status Prepare(Call& call, const v1::PrepareRequest& request, v1::PrepareResponse& response) {
  WK_ASSIGN_OR_RETURN(const ReadContext inquiry,
                      ReadContext::Open(call, request.collection(), request));
  WK_ASSIGN_OR_RETURN(const auto query,
                      DecodeQuery(request.query(), inquiry.snapshot(), "the query"));
  const int length = inquiry.settings().ComparedLength(query.values.length());
  const size_t count = size_t{1} * length * query.values.channels;
  if (count * sizeof(double) > transport::kMaxReplyBytes) return ReplyTooLarge();
  response.mutable_values()->Resize(static_cast<int>(count), 0);
  response.set_channels(query.values.channels);
  const core::Comparison& comparison = inquiry.comparison;
  response.set_radius(comparison.measure.takes_window() ? comparison.window.RadiusFor(length) : 0);
  Encode(inquiry.version(), comparison, *response.mutable_settings());
  return call.Compute([&](core::Job&) {
    core::Prepare(query.values, length, inquiry.settings().normalize,
                  {response.mutable_values()->mutable_data(), count});
    return absl::OkStatus();
  });
}

}  // namespace warpkin::server::handlers
