// Reading recordings, and finding patterns in them.
#include <algorithm>
#include <cmath>
#include <memory>

#include "absl/strings/str_cat.h"
#include "core/base/slices.h"
#include "core/series/validate.h"
#include "core/subsequence/find.h"
#include "server/api/decode.h"
#include "server/api/encode.h"
#include "server/api/handlers/handlers.h"
#include "server/api/handlers/stream.h"

namespace warpkin::server::handlers {
namespace {

using core::Recording;

absl::StatusOr<core::TimeRange> DecodeTimes(const v1::TimeRange& wire) {
  if (!v1::Clock_IsValid(wire.clock())) return UnknownValue("clock", wire.clock());
  core::TimeRange times{.dates = wire.clock() == v1::CLOCK_UTC};
  if (wire.has_from_time()) times.from = wire.from_time();
  if (wire.has_to_time()) times.to = wire.to_time();
  if (times.from <= times.to) return times;
  return absl::InvalidArgumentError(
      "a time range needs numbers, and must not end before it starts");
}

// The recording `id`, if it has `count` points from `start` on.
absl::StatusOr<const Recording*> FindRange(const core::RecordingSet& set, const std::string& id,
                                           int64_t start, int64_t count) {
  const core::RecordingPtr recording = set.Find(id);
  if (!recording) return NoSuchId(id, StoredKind::kRecordings);
  WK_RETURN_IF_ERROR(RequireAtLeast("start", start, 0));
  if (count <= recording->length() - start) return recording.get();
  return absl::OutOfRangeError(absl::StrCat("recording ", core::Quoted(id), " has only ",
                                            recording->length(), " points, and the range from ",
                                            start, " goes past its end"));
}

// The positions that a read covers, from the first to one after the last.
absl::StatusOr<std::pair<int64_t, int64_t>> DecodeRange(const v1::ReadRecordingRequest& request,
                                                        const Recording& recording) {
  WK_RETURN_IF_ERROR(RequireAtLeast("length", request.length(), 0));
  int64_t start = request.start();
  int64_t end = recording.length();
  if (request.has_length()) end = start + std::min(request.length(), end - start);
  if (request.times().has_from_time() || request.times().has_to_time()) {
    WK_ASSIGN_OR_RETURN(const core::TimeRange times, DecodeTimes(request.times()));
    if (recording.clock() == core::Clock::kNone) {
      return absl::FailedPreconditionError(
          absl::StrCat("recording ", core::Quoted(request.id()), " has no times to read by"));
    }
    WK_RETURN_IF_ERROR(core::ValidateClock(recording, times));
    start = std::max(start, recording.FirstAtOrAfter(times.from));
    end = std::min(end, recording.FirstAtOrAfter(std::nextafter(times.to, HUGE_VAL)));
  }
  return std::pair(start, std::max(start, end));
}

// The result borrows from `wire`, or from `copy` if it sets that.
absl::StatusOr<core::Pattern> DecodePattern(const v1::Pattern& wire, const core::RecordingSet& set,
                                            const std::string& subject,
                                            std::shared_ptr<const core::Values>& copy) {
  if (wire.id().empty()) {
    if (wire.start() != 0 || wire.length() != 0) {
      return absl::InvalidArgumentError(subject + " has a start or a length, which need an id");
    }
    WK_ASSIGN_OR_RETURN(const auto values, DecodeValues(wire, set.settings(), subject));
    copy = values.copy;
    return core::Pattern{values.view};
  }
  if (!wire.values().empty()) {
    return absl::InvalidArgumentError(subject + " has both an id and values; give one");
  }
  WK_RETURN_IF_ERROR(RequireAtLeast("the length of a stored range", wire.length(), 1));
  WK_ASSIGN_OR_RETURN(const Recording* source,
                      FindRange(set, wire.id(), wire.start(), wire.length()));
  if (std::cmp_greater(wire.length() * source->channels(), core::kMaxValues)) {
    return absl::InvalidArgumentError(
        absl::StrCat(subject, " has more than the limit of ", core::kMaxValues, " values"));
  }
  copy =
      std::make_shared<core::Values>(source->Read(wire.start(), static_cast<int>(wire.length())));
  WK_RETURN_IF_ERROR(core::ValidateValues(copy->view(), subject));
  return core::Pattern{copy->view(), source, wire.start()};
}

void EncodeMatch(const core::Match& match, int length, v1::Match& wire) {
  const Recording& recording = *match.recording;
  wire.set_id(recording.metadata().id);
  wire.set_label(recording.metadata().label);
  wire.set_start(match.start);
  wire.set_end(match.start + length);
  wire.set_distance(match.distance);
  wire.set_clock(static_cast<v1::Clock>(recording.clock()));
  if (recording.clock() == core::Clock::kNone) return;
  wire.set_start_time(recording.TimeAt(match.start));
  wire.set_end_time(recording.TimeAt(match.start + length - 1));
}

// Answers the patterns of one call.
class Finder {
 public:
  Finder(Call& call, View view, core::SearchOptions options, core::TimeRange times,
         Writer<v1::FindResponse> write)
      : call_(call),
        view_(std::move(view)),
        options_(std::move(options)),
        times_(times),
        outbox_(write) {
    outbox_.message().set_more(true);
    outbox_.KeepAsTemplate();
  }

  absl::Status Answer(const v1::FindRequest& request) {
    size_t most_bytes = 0;
    for (const v1::Pattern& wire : request.patterns())
      most_bytes = std::max(most_bytes, BytesFor(wire));
    const std::span all(request.patterns().data(), request.patterns_size());
    return core::ForEachSlice(all, call_.ItemsAtOnce(most_bytes), [&](auto slice) {
      WK_ASSIGN_OR_RETURN(const auto scratch, call_.Scratch(slice.size() * most_bytes));
      return AnswerSlice(slice);
    });
  }

 private:
  // The most memory that a pattern, not yet validated, and its matches can take.
  size_t BytesFor(const v1::Pattern& wire) const {
    constexpr size_t kBytesPerMatch = 64;
    const size_t channels = std::max(1, view_.version->settings().channels);
    const int64_t given =
        wire.id().empty() ? wire.values_size() / static_cast<int>(channels) : wire.length();
    const size_t length = std::clamp<int64_t>(given, 1, core::kMaxLength);
    return std::min(length * channels, core::kMaxValues) * sizeof(double) +
           std::min<size_t>(options_.k, view_.version->points / length) * kBytesPerMatch;
  }

  absl::Status AnswerSlice(std::span<const v1::Pattern* const> slice) {
    const core::RecordingSet& set = view_.version->recordings();
    std::vector<std::shared_ptr<const core::Values>> copies(slice.size());
    std::vector<core::Pattern> patterns(slice.size());
    for (size_t i = 0; i < slice.size(); ++i) {
      const std::string subject = absl::StrCat("query ", call_.queries + i);
      WK_ASSIGN_OR_RETURN(patterns[i], DecodePattern(*slice[i], set, subject, copies[i]));
    }
    WK_ASSIGN_OR_RETURN(const auto found, call_.Compute([&](core::Job& job) {
      return core::Find(set, patterns, options_, times_, job);
    }));
    call_.Count(*view_.collection, found);
    for (size_t i = 0; i < slice.size(); ++i) {
      WK_RETURN_IF_ERROR(Send(found[i], patterns[i].values.length()));
    }
    return absl::OkStatus();
  }

  absl::Status Send(const core::Matches& found, int length) {
    v1::FindResponse& wire = outbox_.message();
    for (const core::Match& match : found.matches) {
      const core::Metadata& metadata = match.recording->metadata();
      WK_RETURN_IF_ERROR(outbox_.MakeRoom(metadata.id.size() + metadata.label.size()));
      EncodeMatch(match, length, *wire.add_matches());
    }
    wire.set_more(false);
    Encode(found.stats, found.seconds, *wire.mutable_report());
    wire.set_note(found.note);
    Encode(*view_.version, options_.comparison, *wire.mutable_settings());
    return outbox_.Send();
  }

  Call& call_;
  const View view_;
  const core::SearchOptions options_;
  const core::TimeRange times_;
  ChunkedWriter<v1::FindResponse> outbox_;
};

}  // namespace

absl::Status ReadRecording(Call& call, const v1::ReadRecordingRequest& request,
                           Writer<v1::ReadRecordingResponse> write) {
  WK_ASSIGN_OR_RETURN(const View view,
                      call.catalog().Read(request.collection(), StoredKind::kRecordings));
  WK_ASSIGN_OR_RETURN(const Recording* recording,
                      FindRange(view.version->recordings(), request.id(), request.start(), 0));
  WK_ASSIGN_OR_RETURN(const auto range, DecodeRange(request, *recording));
  auto [start, end] = range;
  const auto step =
      static_cast<int64_t>(transport::kChunkBytes / sizeof(double) / (recording->channels() + 1));
  v1::ReadRecordingResponse response;
  Encode(*recording, *response.mutable_info());
  EncodeChannelNames(view.version->settings(), response);
  do {
    const int count = static_cast<int>(std::min(step, end - start));
    const core::Values values = recording->Read(start, count);
    response.set_start(start);
    response.mutable_values()->Assign(values.data.begin(), values.data.end());
    response.clear_times();
    for (int i = 0; i < count && recording->clock() != core::Clock::kNone; ++i) {
      response.add_times(recording->TimeAt(start + i));
    }
    WK_RETURN_IF_ERROR(write(response));
    start += count;
  } while (start < end);
  return absl::OkStatus();
}

absl::Status Find(Call& call, Reader<v1::FindRequest> read, Writer<v1::FindResponse> write) {
  v1::FindRequest request;
  WK_ASSIGN_OR_RETURN(const bool open, read(request));
  if (!open) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(View view,
                      call.catalog().Read(request.collection(), StoredKind::kRecordings));
  WK_ASSIGN_OR_RETURN(const auto comparison,
                      DecodeComparison(request.comparison(), view.version->settings()));
  WK_ASSIGN_OR_RETURN(core::SearchOptions options, SearchOptionsOf(request, comparison));
  WK_ASSIGN_OR_RETURN(const core::TimeRange times, DecodeTimes(request.times()));
  Finder finder(call, std::move(view), std::move(options), times, write);
  return ForEachRequest(read, request, [&] { return finder.Answer(request); });
}

}  // namespace warpkin::server::handlers
