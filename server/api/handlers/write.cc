// The streams of writes, each of which is one transaction.
#include "server/api/handlers/write.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "server/api/decode.h"
#include "server/api/handlers/handlers.h"
#include "server/db/recording_write.h"
#include "server/db/series_write.h"

namespace warpkin::server::handlers {
namespace {

// Calls add() while `request` holds the stream's first message and again for each later one, and
// then commits.
template <class Request, class Add, class Response>
absl::Status AddAllAndCommit(db::Write& write, Reader<Request> read, Request& request,
                             const Add& add, Response& response) {
  WK_RETURN_IF_ERROR(write.Begin());
  WK_RETURN_IF_ERROR(AddUntilCommit(read, request, add));
  WK_ASSIGN_OR_RETURN(const db::WriteResult result, write.Commit());
  EncodeResult(result, response);
  return absl::OkStatus();
}

absl::Status AddSeries(const v1::WriteSeriesRequest& request, db::SeriesWrite& write) {
  const auto& all = request.series();
  if (write.channel_order().empty()) {
    const auto named = std::ranges::find_if(all, NamesChannels<v1::Series>);
    if (named != all.end()) {
      WK_RETURN_IF_ERROR(write.ChooseChannelOrder(ChannelNamesOf(*named), named->channels(),
                                                  "series " + core::Quoted(named->id())));
    }
  }
  return write.Add(all.size(), [&](size_t i) -> absl::StatusOr<db::IncomingSeries> {
    const v1::Series& wire = all[static_cast<int>(i)];
    WK_ASSIGN_OR_RETURN(core::SeriesPtr series, DecodeSeries(wire, write.channel_order()));
    return db::IncomingSeries{std::move(series), NamesChannels(wire)};
  });
}

absl::Status ValidateShape(const v1::RecordingPiece& wire) {
  const core::ValuesView values = ValuesOf(wire);
  if (values.channels < 1 || values.channels > core::kMaxChannels || values.data.empty() ||
      values.data.size() % values.channels != 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "recording ", core::Quoted(wire.id()), ": a piece needs 1 to ", core::kMaxChannels,
        " channels with equally many points, at least one; this one has ", values.data.size(),
        " values in ", values.channels, " channels"));
  }
  if (wire.times().empty() || wire.times_size() == values.length()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("recording ", core::Quoted(wire.id()),
                                                 ": a piece has ", values.length(), " points but ",
                                                 wire.times_size(), " times"));
}

}  // namespace

absl::StatusOr<db::Piece> DecodePiece(const v1::RecordingPiece& wire) {
  db::Piece piece{.values = ValuesOf(wire),
                  .times = {wire.times().data(), static_cast<size_t>(wire.times_size())},
                  .channel_names = ChannelNamesOf(wire)};
  WK_ASSIGN_OR_RETURN(piece.clock, DecodeEnum<core::Clock>(wire.clock(), "clock"));
  WK_RETURN_IF_ERROR(ValidateShape(wire));
  WK_RETURN_IF_ERROR(RequireAtLeast("start", wire.start(), 0));
  if (wire.has_start()) piece.start = wire.start();
  WK_ASSIGN_OR_RETURN(piece.metadata, DecodeMetadata(wire.id(), wire.label(), wire.tags()));
  return piece;
}

void EncodeCounts(const db::SeriesCounts& counts, v1::WriteSeriesResponse& wire) {
  wire.set_added(counts.added);
  wire.set_replaced(counts.replaced);
  wire.set_unchanged(counts.unchanged);
  wire.set_resampled(counts.resampled);
}

absl::Status WriteSeries(Call& call, Reader<v1::WriteSeriesRequest> read,
                         v1::WriteSeriesResponse& response) {
  v1::WriteSeriesRequest request;
  WK_RETURN_IF_ERROR(ReadBeforeCommit(read, request));
  db::SeriesWrite write(call, TargetOf(request, CollectionKind::kSeries));
  const auto add = [&] { return AddSeries(request, write); };
  WK_RETURN_IF_ERROR(AddAllAndCommit(write, read, request, add, response));
  EncodeCounts(write.counts(), response);
  return absl::OkStatus();
}

absl::Status AppendRecordings(Call& call, Reader<v1::AppendRecordingsRequest> read,
                              v1::AppendRecordingsResponse& response) {
  v1::AppendRecordingsRequest request;
  WK_RETURN_IF_ERROR(ReadBeforeCommit(read, request));
  db::RecordingWrite write(call, TargetOf(request, CollectionKind::kRecordings), request.at_end(),
                           request.token());
  const auto decode = [&](size_t i) { return DecodePiece(request.pieces(static_cast<int>(i))); };
  const auto add = [&] { return write.Add(request.pieces_size(), decode); };
  WK_RETURN_IF_ERROR(AddAllAndCommit(write, read, request, add, response));
  const auto& counts = write.counts();
  response.set_added(counts.added);
  response.set_extended(counts.extended);
  response.set_replaced(counts.replaced);
  response.set_unchanged(counts.unchanged);
  response.set_points(counts.points);
  response.set_repeated(write.repeated());
  return absl::OkStatus();
}

}  // namespace warpkin::server::handlers
