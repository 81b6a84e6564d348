#include "server/api/watch_cursor.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/store/checksum.h"

namespace warpkin::server {
namespace {

using google::protobuf::MessageLite;

constexpr size_t kSealBytes = 4;
// Beyond any recording, and low enough that sums of positions cannot overflow.
constexpr uint64_t kMaxPosition = uint64_t{1} << 60U;

std::string SealOf(int64_t seed, std::string_view id, std::string_view bytes) {
  const auto checksum = static_cast<uint64_t>(Checksum({seed, id, Blob{bytes}}));
  std::string seal(kSealBytes, 0);
  for (size_t i = 0; i < kSealBytes; ++i) seal[i] = static_cast<char>(checksum >> (8 * i));
  return seal;
}

std::string Sealed(const MessageLite& message, int64_t seed, std::string_view id) {
  std::string bytes = message.SerializeAsString();
  bytes += SealOf(seed, id, bytes);
  return bytes;
}

absl::Status Unseal(std::string_view sealed, int64_t seed, std::string_view id,
                    MessageLite& message) {
  if (sealed.size() < kSealBytes) return DamagedCursor();
  const std::string_view bytes = sealed.substr(0, sealed.size() - kSealBytes);
  const bool whole = sealed.ends_with(SealOf(seed, id, bytes)) &&
                     message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  return whole ? absl::OkStatus() : DamagedCursor();
}

int64_t ChecksumOf(const MessageLite& message) {
  return Checksum({Blob{message.SerializeAsString()}});
}

absl::StatusOr<db::SavedTrack> DecodeTrack(const cursor::v1::Track& wire,
                                           const db::WatchSpec& spec) {
  if (wire.passed() > kMaxPosition || wire.depth() > wire.passed()) return DamagedCursor();
  db::SavedTrack saved{.incarnation = wire.incarnation(), .outside = wire.outside()};
  core::Track& track = saved.track;
  track.passed = static_cast<int64_t>(wire.passed());
  track.first = track.passed - static_cast<int64_t>(wire.depth());
  for (const cursor::v1::Track::Held& held : wire.held()) {
    if (held.pattern() >= spec.patterns.size()) return DamagedCursor();
    const auto pattern = static_cast<int>(held.pattern());
    const auto length = static_cast<uint64_t>(spec.patterns[pattern].values.length());
    const bool valid = (track.held.empty() || track.held.back().pattern < pattern) &&
                       length <= held.age() && held.age() <= wire.passed() &&
                       held.distance() >= 0 && held.distance() <= spec.options.max_distance;
    if (!valid) return DamagedCursor();
    track.held.push_back({.pattern = pattern,
                          .start = track.passed - static_cast<int64_t>(held.age()),
                          .distance = held.distance(),
                          .start_time = held.start_time(),
                          .end_time = held.end_time()});
  }
  return saved;
}

}  // namespace

cursor::v1::Header::Purpose PurposeOf(const v1::WatchRequest& request, core::Spacing spacing) {
  cursor::v1::Header::Purpose purpose;
  for (v1::Pattern pattern : request.patterns()) {
    if (pattern.channels() <= 1) {  // Clients spell a single channel in several ways.
      pattern.clear_channels();
      pattern.clear_channel_names();
    }
    purpose.set_patterns(ExtendChecksum(purpose.patterns(), ChecksumOf(pattern)));
  }
  purpose.set_max_distance(request.max_distance());
  purpose.set_spacing(Checksum({spacing.ToString()}));
  v1::Comparison comparison = request.comparison();
  comparison.clear_description();
  purpose.set_comparison(ChecksumOf(comparison));
  purpose.set_filter(ChecksumOf(request.filter()));
  return purpose;
}

absl::Status RequireSamePurpose(const cursor::v1::Header::Purpose& saved,
                                const cursor::v1::Header::Purpose& asked) {
  const auto refuse = [](const auto&... other) {
    return absl::InvalidArgumentError(
        absl::StrCat("the cursor belongs to a watch with ", other...,
                     "; repeat that watch, or begin again without the cursor"));
  };
  if (saved.patterns() != asked.patterns()) return refuse("other patterns");
  if (saved.max_distance() != asked.max_distance()) {
    return refuse("another max_distance, about ", saved.max_distance());
  }
  if (saved.spacing() != asked.spacing()) return refuse("another spacing");
  if (saved.filter() != asked.filter()) return refuse("another filter");
  if (saved.comparison() != asked.comparison()) return refuse("another measure or other settings");
  return absl::OkStatus();
}

absl::Status DamagedCursor() {
  return absl::InvalidArgumentError("the cursor is damaged or cut short; begin again without it");
}

std::string EncodeHeader(const cursor::v1::Header& header) { return Sealed(header, 0, ""); }

absl::StatusOr<cursor::v1::Header> DecodeHeader(const std::string& bytes) {
  cursor::v1::Header header;
  WK_RETURN_IF_ERROR(Unseal(bytes, 0, "", header));
  return header;
}

CursorCodec::CursorCodec(const std::string& header) : seed_(Checksum({Blob{header}})) {}

std::string CursorCodec::Encode(const std::string& id, const db::SavedTrack& saved) const {
  const core::Track& track = saved.track;
  cursor::v1::Track wire;
  wire.set_incarnation(saved.incarnation);
  wire.set_passed(track.passed);
  wire.set_depth(track.passed - track.first);
  wire.set_outside(saved.outside);
  for (const core::WatchMatch& match : track.held) {
    cursor::v1::Track::Held& held = *wire.add_held();
    held.set_pattern(match.pattern);
    held.set_age(track.passed - match.start);
    held.set_distance(match.distance);
    held.set_start_time(match.start_time);
    held.set_end_time(match.end_time);
  }
  return Sealed(wire, seed_, id);
}

std::string CursorCodec::Encode(const std::string& id, const db::Mark& mark) const {
  cursor::v1::Mark wire;
  wire.set_incarnation(mark.incarnation);
  wire.set_due(mark.due);
  wire.set_pattern(mark.pattern);
  return Sealed(wire, ~seed_, id);
}

absl::StatusOr<db::WatchCursor> CursorCodec::Decode(const v1::WatchCursor& wire,
                                                    const db::WatchSpec& spec) const {
  db::WatchCursor decoded;
  cursor::v1::Track track;
  for (const auto& [id, bytes] : wire.tracks()) {
    WK_RETURN_IF_ERROR(Unseal(bytes, seed_, id, track));
    WK_ASSIGN_OR_RETURN(decoded.tracks[id], DecodeTrack(track, spec));
  }
  cursor::v1::Mark mark;
  for (const auto& [id, bytes] : wire.marks()) {
    WK_RETURN_IF_ERROR(Unseal(bytes, ~seed_, id, mark));
    if (mark.due() > kMaxPosition || mark.pattern() >= spec.patterns.size()) return DamagedCursor();
    decoded.marks[id] = {.incarnation = mark.incarnation(),
                         .due = static_cast<int64_t>(mark.due()),
                         .pattern = static_cast<int>(mark.pattern())};
  }
  return decoded;
}

}  // namespace warpkin::server
