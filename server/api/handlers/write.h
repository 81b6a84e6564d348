#pragma once

#include "absl/status/statusor.h"
#include "common/status_macros.h"
#include "server/api/call.h"
#include "server/api/decode.h"
#include "server/api/describe.h"
#include "server/api/encode.h"
#include "server/db/piece.h"
#include "server/db/series_write.h"
#include "warpkin/v1/collections.pb.h"
#include "warpkin/v1/recordings.pb.h"

// What the handlers of calls that write share.
namespace warpkin::server::handlers {

// Reads a message that the stream must still have, because none has set `commit` yet.
template <class Request>
absl::Status ReadBeforeCommit(Reader<Request> read, Request& request) {
  WK_ASSIGN_OR_RETURN(const bool open, read(request));
  if (open) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "nothing was written: the stream ended before a message with `commit` set");
}

// Waits for the end of a stream whose last message has set `commit`. It may overwrite `request`.
template <class Request>
absl::Status ReadEnd(Reader<Request> read, Request& request) {
  WK_ASSIGN_OR_RETURN(const bool goes_on, read(request));
  if (!goes_on) return absl::OkStatus();
  return absl::InvalidArgumentError("nothing was written: only the last message may set `commit`");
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

// Calls add() while `request` holds the stream's first message, and again for each later one up to
// the one that commits.
template <class Request, class Add>
absl::Status AddUntilCommit(Reader<Request> read, Request& request, const Add& add) {
  WK_RETURN_IF_ERROR(add());
  while (!request.commit()) {
    WK_RETURN_IF_ERROR(ReadBeforeCommit(read, request));
    WK_RETURN_IF_ERROR(add());
  }
  return ReadEnd(read, request);
}

// The result borrows from `wire`.
absl::StatusOr<db::Piece> DecodePiece(const v1::RecordingPiece& wire);

void EncodeCounts(const db::SeriesCounts& counts, v1::WriteSeriesResponse& wire);

template <class Response>
void EncodeResult(const db::WriteResult& result, Response& wire) {
  Encode(result.collection, *wire.mutable_collection());
  wire.set_created(result.created);
}

}  // namespace warpkin::server::handlers
