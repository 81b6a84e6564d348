#include "server/api/watch_stream.h"

#include <algorithm>
#include <utility>

#include "common/status_macros.h"
#include "server/api/encode.h"
#include "server/api/handlers/stream.h"

namespace warpkin::server {

using handlers::kItemBytes;

WatchStream::WatchStream(std::unique_ptr<db::Watch> watch, CursorCodec codec,
                         v1::WatchResponse opening)
    : watch_(std::move(watch)), codec_(codec), opening_(std::move(opening)) {}

absl::StatusOr<bool> WatchStream::Next(v1::WatchResponse& response) {
  if (opening_) {
    const bool resumed = opening_->cursor().header().empty();
    if (!resumed && AddTracks(/*urgent=*/true, response) > 0) return true;
    response = std::move(*opening_);
    opening_.reset();
    return true;
  }
  if (news_.empty()) {
    WK_ASSIGN_OR_RETURN(news_, watch_->Step());
    std::ranges::reverse(news_.matched);
    for (auto& recording : news_.matched) std::ranges::reverse(recording.matches);
  }
  size_t bytes = AddNews(response);
  if (news_.empty()) bytes += AddTracks(/*urgent=*/false, response);
  return bytes > 0;
}

size_t WatchStream::AddNews(v1::WatchResponse& response) {
  size_t bytes = 0;
  for (; !news_.skipped.empty() && bytes < kReplyChunkBytes; news_.skipped.pop_back()) {
    const auto& [id, starts] = news_.skipped.back();
    v1::SkippedStretches& wire = *response.add_skipped();
    wire.set_id(id);
    wire.set_start(starts.start);
    wire.set_end(starts.end);
    bytes += id.size() + kItemBytes;
  }
  while (!news_.matched.empty() && bytes < kReplyChunkBytes) {
    db::WatchNews::Recording& recording = news_.matched.back();
    AddMatch(recording, recording.matches.back(), response);
    bytes += recording.id.size() + recording.label.size() + kItemBytes;
    recording.matches.pop_back();
    if (recording.matches.empty()) news_.matched.pop_back();
  }
  for (; !news_.deleted.empty() && bytes < kReplyChunkBytes; news_.deleted.pop_back()) {
    response.add_deleted(news_.deleted.back());
    bytes += news_.deleted.back().size() + kItemBytes;
  }
  return bytes;
}

void WatchStream::AddMatch(const db::WatchNews::Recording& recording, const core::WatchMatch& match,
                           v1::WatchResponse& response) const {
  v1::WatchMatch& wire = *response.add_matches();
  wire.set_pattern(match.pattern);
  wire.set_mark(codec_.Encode(recording.id, watch_->MarkOf(recording.incarnation, match)));
  const db::Matches::Match found{.start = match.start,
                                 .distance = match.distance,
                                 .start_time = match.start_time,
                                 .end_time = match.end_time};
  const int length = watch_->watcher().patterns()[match.pattern].values.length();
  Encode({recording.id, recording.label, recording.clock}, found, length, *wire.mutable_match());
}

size_t WatchStream::AddTracks(bool urgent, v1::WatchResponse& response) {
  size_t bytes = 0;
  watch_->TakeTracks(urgent, [&](const std::string& id, const db::SavedTrack& saved) {
    std::string& encoded = (*response.mutable_cursor()->mutable_tracks())[id];
    encoded = codec_.Encode(id, saved);
    bytes += id.size() + encoded.size() + kItemBytes;
    return bytes < kReplyChunkBytes;
  });
  return bytes;
}

}  // namespace warpkin::server
