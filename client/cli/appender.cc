#include "client/cli/appender.h"

#include <algorithm>
#include <utility>

#include "client/cli/errors.h"
#include "core/base/status_macros.h"

namespace warpkin::cli {

Appender::Appender(Client client, std::string collection, Options options)
    : client_(std::move(client)), collection_(std::move(collection)), options_(options) {}

absl::Status Appender::Place(RecordingPiece& piece) {
  const auto [entry, first] = sent_.try_emplace(piece.id);
  Sent& sent = entry->second;
  if (first) {
    WK_ASSIGN_OR_RETURN(sent.end, FirstPosition(piece));
    if (sent_.size() == 1 && piece.times.empty()) retry_start_ = sent.end;
  }
  int64_t repeated = 0;
  if (options_.several_files && !piece.times.empty()) {
    const auto same = std::ranges::lower_bound(sent.times, piece.times[0]);
    if (same != sent.times.end() && *same == piece.times[0]) repeated = sent.times.end() - same;
    sent.times.insert(sent.times.end(),
                      piece.times.begin() + std::min(repeated, std::ssize(piece.times)),
                      piece.times.end());
  }
  piece.start = sent.end - repeated;
  sent.end = std::max(sent.end, *piece.start + piece.values.length());
  return absl::OkStatus();
}

absl::Status Appender::WithRetryAdvice(const absl::Status& status) const {
  const bool unsure = absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status);
  if (!unsure || !retry_start_ || sent_.size() != 1) return status;
  return {status.code(), fmt::format("{}; run it again with --start {}, which adds no point twice",
                                     std::string(status.message()), *retry_start_)};
}

absl::StatusOr<int64_t> Appender::FirstPosition(const RecordingPiece& piece) const {
  if (options_.start) return *options_.start;
  const absl::StatusOr<SeriesInfo> stored = client_.GetRecording(collection_, piece.id);
  if (absl::IsNotFound(stored.status())) {
    const bool named_after_file = !options_.ids_given && piece.id.ends_with(":0");
    if (!named_after_file ||
        client_.GetCollection(collection_).value_or(Collection()).series_count == 0) {
      return 0;
    }
    return absl::NotFoundError(
        fmt::format("{} has no recording {}; name the one to continue with --id", collection_,
                    Quoted(piece.id)));
  }
  WK_RETURN_IF_ERROR(stored.status());
  if (piece.times.empty() || !stored->last_time || piece.times[0] > *stored->last_time) {
    return stored->length;
  }
  // The file may repeat the recording's end. The server checks that the points are the same.
  const ReadOptions first_time{.times = {piece.times[0], piece.times[0]}};
  WK_ASSIGN_OR_RETURN(const RecordingPiece overlap,
                      client_.ReadRecording(collection_, piece.id, first_time));
  return overlap.times.empty() ? stored->length : overlap.start.value_or(0);
}

}  // namespace warpkin::cli
