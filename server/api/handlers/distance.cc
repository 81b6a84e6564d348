// Distances between given series.
#include "core/base/slices.h"
#include "core/base/yielding.h"
#include "server/api/decode.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"
#include "server/api/handlers/stream.h"
#include "server/db/distances.h"
#include "server/db/items.h"

namespace warpkin::server::handlers {
namespace {

using MatrixReplies = ChunkedWriter<v1::DistanceMatrixResponse>;

void EncodePair(const db::PairDistance& pair, bool shared_ids, v1::DistanceResponse& wire) {
  wire.set_distance(pair.snn ? pair.snn->distance : pair.primary);
  wire.set_primary_distance(pair.primary);
  wire.set_resampled(pair.resampled);
  if (!pair.snn) return;
  const db::SnnPair& snn = *pair.snn;
  Encode(snn.searches.stats, snn.searches.seconds, *wire.mutable_report());
  wire.set_shared(static_cast<int>(snn.shared_ids.size()));
  if (shared_ids) wire.mutable_shared_ids()->Add(snn.shared_ids.begin(), snn.shared_ids.end());
}

// The rows or the columns of a matrix: those that are given, or else the stored series of `all`.
absl::StatusOr<std::vector<db::Query>> DecodeAxis(
    const Call& call, const google::protobuf::RepeatedPtrField<v1::Query>& wire,
    const db::View& view, const db::Selection& all, const char* noun) {
  if (!wire.empty()) return DecodeQueries(wire, view, noun, 0);
  WK_ASSIGN_OR_RETURN(std::vector<core::SeriesPtr> stored, db::GetSeries(view, all));
  std::vector<db::Query> queries;
  queries.reserve(stored.size());
  const auto add = [&](size_t i) { queries.push_back(db::Query::Stored(std::move(stored[i]))); };
  WK_RETURN_IF_ERROR(
      call.Compute([&](core::Job& job) { return core::ForEachIndex(stored.size(), job, add); }));
  return queries;
}

absl::Status AddIds(db::Queries axis, google::protobuf::RepeatedPtrField<std::string>& ids,
                    MatrixReplies& replies) {
  for (const db::Query& query : axis) {
    std::string id = query.stored ? query.stored->id : "";
    WK_RETURN_IF_ERROR(replies.MakeRoom(id.size()));
    ids.Add(std::move(id));
  }
  return absl::OkStatus();
}

absl::Status SendDistances(std::span<const double> distances, MatrixReplies& replies) {
  return core::ForEachSlice(distances, kReplyChunkBytes / sizeof(double), [&](auto chunk) {
    replies.message().mutable_distances()->Add(chunk.begin(), chunk.end());
    return replies.Send();
  });
}

}  // namespace

absl::Status Distance(Call& call, const v1::DistanceRequest& request,
                      v1::DistanceResponse& response) {
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfSeries(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const db::DistanceSpec distance, DistanceOf(request, view));
  if (request.shared_ids() && !distance.snn) {
    return absl::InvalidArgumentError("shared neighbours exist only under SNN: give an s");
  }
  WK_ASSIGN_OR_RETURN(const db::Query a, DecodeQuery(request.a(), view, "the first series"));
  WK_ASSIGN_OR_RETURN(const db::Query b, DecodeQuery(request.b(), view, "the second series"));
  WK_ASSIGN_OR_RETURN(const db::PairDistance pair, db::Distance(view, distance, a, b));
  EncodePair(pair, request.shared_ids(), response);
  Echo(view, distance, response);
  if (!request.path()) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(const auto steps, db::Align(view, distance.comparison, a, b));
  Encode(steps, *response.mutable_path());
  return absl::OkStatus();
}

absl::Status DistanceMatrix(Call& call, const v1::DistanceMatrixRequest& request,
                            Writer<v1::DistanceMatrixResponse> write) {
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfSeries(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const db::DistanceSpec distance, DistanceOf(request, view));
  db::Selection all;
  WK_ASSIGN_OR_RETURN(all.filter, FilterOf(request));
  WK_ASSIGN_OR_RETURN(const auto rows, DecodeAxis(call, request.rows(), view, all, "row"));
  WK_ASSIGN_OR_RETURN(const auto columns, DecodeAxis(call, request.columns(), view, all, "column"));
  MatrixReplies replies(write);
  Echo(view, distance, replies.message());
  WK_RETURN_IF_ERROR(AddIds(rows, *replies.message().mutable_row_ids(), replies));
  WK_RETURN_IF_ERROR(AddIds(columns, *replies.message().mutable_column_ids(), replies));
  WK_RETURN_IF_ERROR(replies.Send());
  const auto send = [&](std::span<const double> block) { return SendDistances(block, replies); };
  return db::DistanceMatrix(view, distance, rows, columns, ProgressTo(write), send);
}

absl::Status Prepare(Call& call, const v1::PrepareRequest& request, v1::PrepareResponse& response) {
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfSeries(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const auto comparison,
                      DecodeComparison(request.comparison(), view.settings()));
  WK_ASSIGN_OR_RETURN(const db::Query query, DecodeQuery(request.query(), view, "the query"));
  const int length = db::ComparedLength(view, query);
  const int channels = query.values.view.channels;
  const size_t count = static_cast<size_t>(length) * channels;
  if (count * sizeof(double) > transport::kMaxReplyBytes) return ReplyTooLarge();
  response.set_channels(channels);
  response.set_radius(comparison.measure.takes_window() ? comparison.window.RadiusFor(length) : 0);
  Encode(view, comparison, *response.mutable_settings());
  response.mutable_values()->Resize(static_cast<int>(count), 0);
  return db::Prepare(view, query, {response.mutable_values()->mutable_data(), count});
}

}  // namespace warpkin::server::handlers
