// Reading recordings, and finding patterns in them.
#include "server/db/recordings.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/api/decode.h"
#include "server/api/decode_recordings.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"
#include "server/api/handlers/stream.h"

namespace warpkin::server::handlers {
namespace {

// The lengths that the patterns claim, before they are validated.
std::vector<int64_t> PatternLengths(const v1::FindRequest& request, const db::View& view) {
  const int channels = std::max(1, view.settings().channels);
  std::vector<int64_t> lengths;
  for (const v1::Pattern& wire : request.patterns()) {
    const int64_t stored = wire.times().has_to_time() ? core::kMaxLength : wire.length();
    lengths.push_back(wire.id().empty() ? wire.values_size() / channels : stored);
  }
  return lengths;
}

absl::Status SendMatches(const db::Pattern& pattern, const db::Matches& found, const db::View& view,
                         const core::Comparison& comparison, core::Spacing spacing,
                         Writer<v1::FindResponse> write) {
  ChunkedWriter replies(write);
  v1::FindResponse& response = replies.message();
  response.set_more(true);
  replies.KeepAsTemplate();
  for (const db::Matches::Match& match : found.matches) {
    const db::Matches::Recording& recording = found.recordings[match.recording];
    WK_RETURN_IF_ERROR(replies.MakeRoom(recording.id.size() + recording.label.size()));
    Encode(recording, match, found.length, *response.add_matches());
  }
  response.set_more(false);
  Encode(found.stats, found.seconds, *response.mutable_report());
  response.set_note(found.note.text);
  response.set_spacing(spacing.PointsFor(found.length));
  response.set_crowded_out(std::ssize(found.crowded_out));
  response.set_pattern_length(found.length);
  response.set_pattern_start(pattern.source_start);
  Encode(view, comparison, *response.mutable_settings());
  return replies.Send();
}

}  // namespace

absl::Status ReadRecording(Call& call, const v1::ReadRecordingRequest& request,
                           Writer<v1::ReadRecordingResponse> write) {
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfRecordings(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const db::RecordingRange range, DecodeRange(request));
  v1::ReadRecordingResponse response;
  EncodeChannelNames(view.settings(), response);
  const auto send = [&](const db::ItemInfo& recording, const db::Points& points) {
    if (!response.has_info()) Encode(recording, *response.mutable_info());
    response.set_start(points.start);
    response.mutable_values()->Assign(points.values.data.begin(), points.values.data.end());
    response.mutable_times()->Assign(points.times.begin(), points.times.end());
    return write(response);
  };
  return db::ReadRecording(view, range, kReplyChunkBytes, send);
}

absl::Status Find(Call& call, Reader<v1::FindRequest> read, Writer<v1::FindResponse> write) {
  v1::FindRequest request;
  WK_ASSIGN_OR_RETURN(const bool open, read(request));
  if (!open) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfRecordings(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const db::DistanceSpec distance, DistanceOf(request, view));
  WK_ASSIGN_OR_RETURN(const auto options, SearchOptionsOf(request, distance.comparison));
  WK_ASSIGN_OR_RETURN(const core::FindOptions find_options, DecodeFindOptions(request));
  const auto send = [&](const db::Pattern& pattern, const db::Matches& found) {
    return SendMatches(pattern, found, view, options.comparison, find_options.spacing, write);
  };
  return ForEachRequest(read, request, [&] {
    const uint64_t answered = call.queries();
    const auto decode = [&](size_t i) {
      const std::string subject = absl::StrCat("query ", answered + i);
      return DecodePattern(request.patterns(static_cast<int>(i)), view, subject);
    };
    return db::Find(view, {PatternLengths(request, view), decode}, options, find_options, send);
  });
}

absl::Status DistanceProfile(Call& call, const v1::DistanceProfileRequest& request,
                             Writer<v1::DistanceProfileResponse> write) {
  WK_ASSIGN_OR_RETURN(const auto view, db::View::OfRecordings(call, request.collection()));
  WK_ASSIGN_OR_RETURN(const db::DistanceSpec distance, DistanceOf(request, view));
  WK_ASSIGN_OR_RETURN(const core::SearchRange range, SearchRangeOf(request));
  WK_ASSIGN_OR_RETURN(const auto pattern, DecodePattern(request.pattern(), view, "the pattern"));
  std::string id = request.id();
  if (id.empty()) {
    WK_ASSIGN_OR_RETURN(id, db::DefaultRecording(view, pattern));
  }
  v1::DistanceProfileResponse shared;
  shared.set_id(id);
  shared.set_pattern_length(pattern.values.view.length());
  shared.set_pattern_start(pattern.source_start);
  Encode(view, distance.comparison, *shared.mutable_settings());
  const auto send = [&](const db::ProfilePart& part) {
    v1::DistanceProfileResponse response = shared;
    response.set_start(part.start);
    response.set_remaining(part.remaining);
    response.mutable_distances()->Assign(part.distances.begin(), part.distances.end());
    response.mutable_times()->Assign(part.times.begin(), part.times.end());
    response.set_clock(EncodeEnum<v1::Clock>(part.clock));
    Encode(part.stats, part.seconds, *response.mutable_report());
    return write(response);
  };
  return db::DistanceProfile(view, id, range, pattern, distance.comparison, send);
}

}  // namespace warpkin::server::handlers
