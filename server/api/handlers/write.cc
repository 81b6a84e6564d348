// The calls that write, each of which is one transaction.
#include "server/api/handlers/write.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "server/api/decode.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"
#include "server/db/expiry.h"
#include "server/db/recording_write.h"
#include "server/db/series_write.h"

namespace warpkin::server::handlers {
namespace {

// The messages of a streamed write. Each later one is read into the place of `first`.
template <class Request>
struct Stream {
  absl::Status ForEach(absl::FunctionRef<absl::Status(const Request&)> add) {
    return AddUntilCommit(read, first, [&] { return add(first); });
  }

  Reader<Request> read;
  Request first;
};

// The same for a unary call.
template <class Request>
struct Single {
  absl::Status ForEach(absl::FunctionRef<absl::Status(const Request&)> add) { return add(first); }

  const Request& first;
};

template <class Messages, class Add, class Response>
absl::Status AddAllAndCommit(db::Write& write, Messages& messages, const Add& add,
                             Response& response) {
  WK_RETURN_IF_ERROR(write.Begin());
  WK_RETURN_IF_ERROR(messages.ForEach(add));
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

absl::Status ValidateShape(const db::Piece& piece) {
  const auto invalid = [&](const auto&... parts) {
    return absl::InvalidArgumentError(
        absl::StrCat("recording ", core::Quoted(piece.id(0)), ": a piece ", parts...));
  };
  const core::ValuesView values = piece.values;
  if (values.channels < 1 || values.channels > core::kMaxChannels || values.data.empty() ||
      values.data.size() % (values.channels * piece.size()) != 0) {
    return invalid("needs 1 to ", core::kMaxChannels,
                   " channels with equally many points, at least one; this one has ",
                   values.data.size(), " values in ", values.channels, " channels",
                   piece.ids.empty() ? "" : absl::StrCat(" of ", piece.size(), " recordings"));
  }
  const size_t points = piece.length();
  const size_t times = piece.times.size();
  if (times == 0 || times == points || times == points * piece.size()) return absl::OkStatus();
  return invalid("has ", points, " points but ", times, " times");
}

absl::Status ValidateIds(const v1::RecordingPiece& wire) {
  if (!wire.ids().empty() && !wire.id().empty()) {
    return absl::InvalidArgumentError("a piece has both `id` and `ids`; give one");
  }
  for (const std::string& id : wire.ids()) {
    if (id.empty() || id.size() > core::kMaxIdBytes) return core::ValidateMetadata({id});
  }
  return absl::OkStatus();
}

absl::StatusOr<db::Cutoff> DecodeCutoff(const v1::TrimRecordingsRequest& request) {
  if (request.has_before_position() == request.has_before_time() ||
      std::isnan(request.before_time())) {
    return absl::InvalidArgumentError("give either a position or a time to trim before");
  }
  WK_RETURN_IF_ERROR(RequireAtLeast("before_position", request.before_position(), 0));
  WK_ASSIGN_OR_RETURN(const auto clock, DecodeEnum<core::Clock>(request.clock(), "clock"));
  db::Cutoff cutoff{.position = request.before_position(), .date = clock == core::Clock::kUtc};
  if (request.has_before_time()) cutoff.time = request.before_time();
  return cutoff;
}

template <class Messages>
absl::Status WriteAll(Call& call, Messages& messages, v1::WriteSeriesResponse& response) {
  db::SeriesWrite write(call, TargetOf(messages.first, CollectionKind::kSeries));
  const auto add = [&](const v1::WriteSeriesRequest& request) { return AddSeries(request, write); };
  WK_RETURN_IF_ERROR(AddAllAndCommit(write, messages, add, response));
  EncodeCounts(write.counts(), response);
  return absl::OkStatus();
}

template <class Messages>
absl::Status AppendAll(Call& call, Messages& messages, v1::AppendRecordingsResponse& response) {
  const v1::AppendRecordingsRequest& first = messages.first;
  db::RecordingWrite write(call, TargetOf(first, CollectionKind::kRecordings), first.at_end(),
                           first.token());
  const auto add = [&](const v1::AppendRecordingsRequest& request) {
    const auto decode = [&](size_t i) { return DecodePiece(request.pieces(static_cast<int>(i))); };
    return write.Add(request.pieces_size(), decode);
  };
  WK_RETURN_IF_ERROR(AddAllAndCommit(write, messages, add, response));
  const auto& counts = write.counts();
  response.set_added(counts.added);
  response.set_extended(counts.extended);
  response.set_replaced(counts.replaced);
  response.set_unchanged(counts.unchanged);
  response.set_points(counts.points);
  response.set_repeated(write.repeated());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<db::Piece> DecodePiece(const v1::RecordingPiece& wire) {
  db::Piece piece{.ids = {wire.ids().begin(), wire.ids().end()},
                  .after_expiry = wire.after_expiry(),
                  .values = ValuesOf(wire),
                  .times = {wire.times().data(), static_cast<size_t>(wire.times_size())},
                  .channel_names = ChannelNamesOf(wire)};
  WK_RETURN_IF_ERROR(ValidateIds(wire));
  const std::string& id = piece.ids.empty() ? wire.id() : piece.ids.front();
  WK_ASSIGN_OR_RETURN(piece.metadata, DecodeMetadata(id, wire.label(), wire.tags()));
  WK_ASSIGN_OR_RETURN(piece.clock, DecodeEnum<core::Clock>(wire.clock(), "clock"));
  WK_RETURN_IF_ERROR(ValidateShape(piece));
  WK_RETURN_IF_ERROR(RequireAtLeast("start", wire.start(), 0));
  if (wire.start() > core::kMaxPosition) {
    return absl::OutOfRangeError(
        absl::StrCat("start is ", wire.start(), "; the limit is ", core::kMaxPosition));
  }
  if (wire.has_start()) piece.start = wire.start();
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
  Stream<v1::WriteSeriesRequest> messages{read};
  WK_RETURN_IF_ERROR(ReadBeforeCommit(read, messages.first));
  return WriteAll(call, messages, response);
}

absl::Status WriteSeriesUnary(Call& call, const v1::WriteSeriesRequest& request,
                              v1::WriteSeriesResponse& response) {
  Single<v1::WriteSeriesRequest> message{request};
  return WriteAll(call, message, response);
}

absl::Status AppendRecordings(Call& call, Reader<v1::AppendRecordingsRequest> read,
                              v1::AppendRecordingsResponse& response) {
  Stream<v1::AppendRecordingsRequest> messages{read};
  WK_RETURN_IF_ERROR(ReadBeforeCommit(read, messages.first));
  return AppendAll(call, messages, response);
}

absl::Status AppendRecordingsUnary(Call& call, const v1::AppendRecordingsRequest& request,
                                   v1::AppendRecordingsResponse& response) {
  Single<v1::AppendRecordingsRequest> message{request};
  return AppendAll(call, message, response);
}

absl::Status TrimRecordings(Call& call, const v1::TrimRecordingsRequest& request,
                            v1::TrimRecordingsResponse& response) {
  WK_ASSIGN_OR_RETURN(const db::Cutoff cutoff, DecodeCutoff(request));
  WK_ASSIGN_OR_RETURN(const db::Selection selection, SelectionOf(request));
  WK_ASSIGN_OR_RETURN(const db::Expiry expiry,
                      db::TrimRecordings(call, request.collection(), selection, cutoff));
  Encode(expiry.collection, *response.mutable_collection());
  response.set_trimmed(expiry.recordings);
  response.set_points(expiry.points);
  return absl::OkStatus();
}

}  // namespace warpkin::server::handlers
