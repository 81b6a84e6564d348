// Reading recordings, and finding patterns in them.
#include <algorithm>

#include "client/cpp/src/connection.h"
#include "client/cpp/src/convert.h"
#include "client/cpp/src/convert_recordings.h"
#include "client/cpp/src/fill.h"

namespace warpkin {
namespace {

using Stub = Connection::Stub;

// The fields that Find and DistanceProfile share.
template <class Options, class Request>
void EncodeComparisonAndRange(const Options& options, Request& request) {
  Encode(options.comparison, *request.mutable_comparison());
  EncodeRange(options.times, options.positions, request);
}

v1::ReadRecordingRequest ReadRequest(std::string_view collection, std::string_view id,
                                     const ReadOptions& options) {
  auto request = RequestFor<v1::ReadRecordingRequest>(collection);
  request.set_id(std::string(id));
  request.set_start(options.start);
  if (options.length) request.set_length(*options.length);
  EncodeTimes(options.times, *request.mutable_times());
  return request;
}

v1::FindRequest FindRequest(std::string_view collection, const FindOptions& options) {
  auto request = RequestFor<v1::FindRequest>(collection);
  if (options.k) request.set_k(*options.k);
  if (options.max_distance) request.set_max_distance(*options.max_distance);
  EncodeComparisonAndRange(options, request);
  EncodeFilter(options.filter, request);
  request.set_spacing(options.spacing);
  request.set_pruning(EncodeEnum(options.pruning));
  return request;
}

// Gathers a pattern's messages in `found`, which counts the patterns, and hands it to `sink`.
absl::Status TakeMatches(const v1::FindResponse& response, Matches& found,
                         const Sink<Matches>& sink) {
  for (const v1::Match& wire : response.matches()) found.matches.push_back(Decode(wire));
  if (response.more()) return absl::OkStatus();
  found.report = Decode(response.report());
  found.note = response.note();
  found.spacing = response.spacing();
  found.crowded_out = response.crowded_out();
  found.pattern_length = response.pattern_length();
  found.pattern_start = response.pattern_start();
  found.settings = Decode(response.settings());
  absl::Status status = sink(found);
  found.matches.clear();
  ++found.query;
  return status;
}

// One piece with the points of all, of which there must be at least one.
RecordingPiece Join(const std::vector<RecordingPiece>& pieces) {
  RecordingPiece whole = pieces.front();
  whole.values.data.clear();
  whole.times.clear();
  for (int channel = 0; channel < whole.values.channels; ++channel) {
    for (const RecordingPiece& piece : pieces) {
      const std::span<const double> values = piece.values.channel(channel);
      whole.values.data.insert(whole.values.data.end(), values.begin(), values.end());
    }
  }
  for (const RecordingPiece& piece : pieces) {
    whole.times.insert(whole.times.end(), piece.times.begin(), piece.times.end());
  }
  return whole;
}

}  // namespace

absl::StatusOr<SeriesInfo> Client::GetRecording(std::string_view collection,
                                                std::string_view id) const {
  SeriesInfo info;
  const absl::Status status = connection_->Download(
      &Stub::ReadRecording, ReadRequest(collection, id, {.length = 0}), [&](const auto& response) {
        info = Decode(response.info());
        return absl::OkStatus();
      });
  if (!status.ok()) return status;
  return info;
}

absl::Status Client::ReadRecording(std::string_view collection, std::string_view id,
                                   const ReadOptions& options,
                                   const Sink<RecordingPiece>& sink) const {
  return connection_->Download(
      &Stub::ReadRecording, ReadRequest(collection, id, options), [&](const auto& response) {
        const SeriesInfo info = Decode(response.info());
        if (info.channels < 1) return MalformedReply();
        return sink(
            {info.id, info.label, info.tags, response.start(),
             Values{ToVector(response.values()), info.channels, ChannelNamesOf(response)},
             ToVector(response.times()), info.clock,
             /*after_expiry=*/response.start() > 0 && response.start() == info.first_position});
      });
}

absl::StatusOr<RecordingPiece> Client::ReadRecording(std::string_view collection,
                                                     std::string_view id,
                                                     const ReadOptions& options) const {
  std::vector<RecordingPiece> pieces;
  const absl::Status status = ReadRecording(collection, id, options, SinkInto(pieces));
  if (!status.ok()) return status;
  if (pieces.empty()) return MalformedReply();
  return Join(pieces);
}

absl::StatusOr<Matches> Client::Find(std::string_view collection, Pattern pattern,
                                     const FindOptions& options) const {
  std::vector<Matches> found;
  const absl::Status status =
      FindBatch(collection, SourceOf<Pattern>({std::move(pattern)}), options, SinkInto(found));
  if (!status.ok()) return status;
  if (found.size() != 1) return MalformedReply();
  return std::move(found.front());
}

absl::Status Client::FindBatch(std::string_view collection, const Source<Pattern>& patterns,
                               const FindOptions& options, const Sink<Matches>& sink) const {
  Matches found;
  int64_t sent = 0;
  return connection_->Exchange(
      &Stub::Find, FindRequest(collection, options),
      [&](v1::FindRequest& request) {
        const MessageSize size = QueryMessage(sent);
        absl::StatusOr<bool> more =
            Fill(patterns, size, *request.mutable_patterns(), EncodePattern);
        sent += request.patterns_size();
        return more;
      },
      [&](const v1::FindResponse& response) { return TakeMatches(response, found, sink); });
}

absl::Status Client::DistanceProfile(std::string_view collection, const Pattern& pattern,
                                     const ProfileOptions& options,
                                     const Sink<Profile>& sink) const {
  auto request = RequestFor<v1::DistanceProfileRequest>(collection);
  request.set_id(options.id);
  EncodePattern(pattern, *request.mutable_pattern());
  EncodeComparisonAndRange(options, request);
  return connection_->Download(&Stub::DistanceProfile, request, [&](const auto& response) {
    return sink({.id = response.id(),
                 .start = response.start(),
                 .remaining = response.remaining(),
                 .distances = ToVector(response.distances()),
                 .times = ToVector(response.times()),
                 .clock = DecodeClock(response.clock()),
                 .pattern_length = response.pattern_length(),
                 .pattern_start = response.pattern_start(),
                 .report = Decode(response.report()),
                 .settings = Decode(response.settings())});
  });
}

absl::StatusOr<Profile> Client::DistanceProfile(std::string_view collection, const Pattern& pattern,
                                                const ProfileOptions& options) const {
  std::optional<Profile> whole;
  const auto join = [&](const Profile& part) {
    if (whole) {
      whole->distances.insert(whole->distances.end(), part.distances.begin(), part.distances.end());
      whole->times.insert(whole->times.end(), part.times.begin(), part.times.end());
      whole->report += part.report;
      whole->remaining = part.remaining;
    } else {
      whole = part;
    }
    return absl::OkStatus();
  };
  const absl::Status status = DistanceProfile(collection, pattern, options, join);
  if (!status.ok()) return status;
  if (!whole) return MalformedReply();
  return *std::move(whole);
}

}  // namespace warpkin
