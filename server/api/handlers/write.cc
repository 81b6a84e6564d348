// The streams of writes, each of which is one transaction.
#include <algorithm>

#include "absl/strings/str_cat.h"
#include "server/api/decode.h"
#include "server/api/describe.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"
#include "server/db/recording_write.h"
#include "server/db/series_write.h"

namespace warpkin::server::handlers {
namespace {

// Reads a message that the stream must still have, because none has set `commit` yet.
template <class Request>
absl::Status ReadBeforeCommit(Reader<Request> read, Request& request) {
  WK_ASSIGN_OR_RETURN(const bool open, read(request));
  if (open) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "nothing was written: the stream ended before a message with `commit` set");
}

template <class Request>
db::WriteTarget TargetOf(const Request& first, CollectionKind kind) {
  const v1::WriteOptions& options = first.options();
  const auto ask = [asked = options.settings(), kind](const core::Settings& base) {
    return DecodeSettings(asked, kind, base);
  };
  return {.collection = first.collection(),
          .create = options.create(),
          .replace = options.replace(),
          .ask_settings = ask,
          .describe_difference = DescribeDifference};
}

// Calls add() while `request` holds the stream's first message and again for each later one, and
// then commits.
template <class Request, class Add, class Response>
absl::Status AddAllAndCommit(db::Write& write, Reader<Request> read, Request& request,
                             const Add& add, Response& response) {
  WK_RETURN_IF_ERROR(write.Begin());
  WK_RETURN_IF_ERROR(add());
  while (!request.commit()) {
    WK_RETURN_IF_ERROR(ReadBeforeCommit(read, request));
    WK_RETURN_IF_ERROR(add());
  }
  WK_ASSIGN_OR_RETURN(const bool goes_on, read(request));
  if (goes_on) {
    return absl::InvalidArgumentError(
        "nothing was written: only the last message may set `commit`");
  }
  WK_ASSIGN_OR_RETURN(const db::WriteResult result, write.Commit());
  Encode(result.collection, *response.mutable_collection());
  response.set_created(result.created);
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

// The result borrows from `wire`.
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

}  // namespace

absl::Status WriteSeries(Call& call, Reader<v1::WriteSeriesRequest> read,
                         v1::WriteSeriesResponse& response) {
  v1::WriteSeriesRequest request;
  WK_RETURN_IF_ERROR(ReadBeforeCommit(read, request));
  db::SeriesWrite write(call, TargetOf(request, CollectionKind::kSeries));
  const auto add = [&] { return AddSeries(request, write); };
  WK_RETURN_IF_ERROR(AddAllAndCommit(write, read, request, add, response));
  const db::SeriesCounts& counts = write.counts();
  response.set_added(counts.added);
  response.set_replaced(counts.replaced);
  response.set_unchanged(counts.unchanged);
  response.set_resampled(counts.resampled);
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
