#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/series/validate.h"
#include "server/decode.h"
#include "server/handlers/handlers.h"
#include "server/handlers/ingest.h"

namespace warpkin::server::handlers {
namespace {

using core::Recording;

template <class... Parts>
std::string About(const std::string& id, const Parts&... parts) {
  return absl::StrCat("recording ", core::Quoted(id), parts...);
}

std::span<const double> TimesOf(const v1::RecordingPiece& piece) {
  return {piece.times().data(), static_cast<size_t>(piece.times_size())};
}

bool SamePoint(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b) ||
         (std::isnan(a) && std::isnan(b));
}

// How many of the first `count` points, and their times, `recording` holds from `start` on.
int CountAgreeing(const Recording& recording, int64_t start, core::ValuesView values,
                  std::span<const double> times, int count) {
  std::vector<double> held(count);
  for (int channel = 0; channel < values.channels; ++channel) {
    recording.Read(channel, start, held);
    held.erase(std::ranges::mismatch(held, values.channel(channel), SamePoint).in1, held.end());
  }
  int agreeing = static_cast<int>(held.size());
  for (int i = 0; i < agreeing && !times.empty(); ++i) {
    if (recording.TimeAt(start + i) != times[i]) agreeing = i;
  }
  return agreeing;
}

absl::StatusOr<bool> SameRecording(const Recording& a, const Recording& b, core::Job& job) {
  if (a.metadata() != b.metadata() || a.channels() != b.channels() || a.clock() != b.clock() ||
      a.length() != b.length()) {
    return false;
  }
  const int step = (1 << 16) / a.channels();
  std::vector<double> times;
  for (int64_t start = 0; start < a.length(); start += step) {
    WK_RETURN_IF_ERROR(job.Poll());
    const int count = static_cast<int>(std::min<int64_t>(step, a.length() - start));
    times.resize(a.clock() == core::Clock::kNone ? 0 : count);
    for (int i = 0; i < std::ssize(times); ++i) times[i] = b.TimeAt(start + i);
    if (CountAgreeing(a, start, b.Read(start, count).view(), times, count) < count) return false;
  }
  return true;
}

absl::Status ValidatePiece(const v1::RecordingPiece& piece) {
  const core::ValuesView values = ValuesOf(piece);
  if (!v1::Clock_IsValid(piece.clock())) return UnknownValue("clock", piece.clock());
  if (values.channels < 1 || values.channels > core::kMaxChannels || values.data.empty() ||
      values.data.size() % values.channels != 0) {
    return absl::InvalidArgumentError(
        About(piece.id(), ": a piece needs 1 to ", core::kMaxChannels,
              " channels with equally many points, at least one; this one has ", values.data.size(),
              " values in ", values.channels, " channels"));
  }
  if (!piece.times().empty() && piece.times_size() != values.length()) {
    return absl::InvalidArgumentError(About(piece.id(), ": a piece has ", values.length(),
                                            " points but ", piece.times_size(), " times"));
  }
  return RequireAtLeast("start", piece.start(), 0);
}

// Checks that a piece says nothing of its recording that is not so.
absl::Status ValidateFit(const v1::RecordingPiece& piece, const core::Metadata& said,
                         const Recording& recording) {
  const core::Metadata& has = recording.metadata();
  if ((!said.label.empty() && said.label != has.label) ||
      (!said.tags.empty() && said.tags != has.tags)) {
    return absl::AlreadyExistsError(About(
        has.id, " has another label or other tags; write it anew with replace to change them"));
  }
  if (ValuesOf(piece).channels != recording.channels()) {
    return absl::InvalidArgumentError(About(has.id, " has ", recording.channels(),
                                            " channels, and a piece ", ValuesOf(piece).channels));
  }
  if (piece.times().empty() != (recording.clock() == core::Clock::kNone)) {
    return absl::InvalidArgumentError(About(has.id, " needs times in every piece or in none"));
  }
  if (piece.clock() != v1::CLOCK_UNSPECIFIED &&
      static_cast<core::Clock>(piece.clock()) != recording.clock()) {
    return absl::InvalidArgumentError(About(has.id, " has another clock than this piece"));
  }
  return absl::OkStatus();
}

// `recording` with those points of a piece at `start` that it does not hold yet.
absl::StatusOr<Recording> Continued(const Recording& recording, const v1::RecordingPiece& piece,
                                    int64_t start) {
  const core::ValuesView values = ValuesOf(piece);
  const std::span<const double> times = TimesOf(piece);
  if (start > recording.length()) {
    return absl::OutOfRangeError(About(piece.id(), " has ", recording.length(),
                                       " points, so a piece cannot start at ", start));
  }
  const int held = static_cast<int>(std::min<int64_t>(recording.length() - start, values.length()));
  if (held == 0) return recording.Appended(values, times);
  if (const int agreeing = CountAgreeing(recording, start, values, times, held); agreeing < held) {
    return absl::AlreadyExistsError(About(piece.id(), " already holds another point at position ",
                                          start + agreeing, "; append from position ",
                                          recording.length(), ", or write it anew with replace"));
  }
  if (held == values.length()) return recording;
  core::Values rest{.channels = values.channels};
  for (int channel = 0; channel < values.channels; ++channel) {
    const std::span<const double> points = values.channel(channel).subspan(held);
    rest.data.insert(rest.data.end(), points.begin(), points.end());
  }
  return recording.Appended(rest.view(), times.empty() ? times : times.subspan(held));
}

class RecordingStaging {
 public:
  static constexpr StoredKind kKind = StoredKind::kRecordings;

  RecordingStaging(Call& call, bool replace)
      : call_(call), replace_(replace), share_(call.catalog().budget(), MemoryBudget::Use::kData) {}

  absl::Status Add(const v1::AppendRecordingsRequest& request, const Version& base,
                   core::Job& job) {
    for (const v1::RecordingPiece& piece : request.pieces()) {
      WK_RETURN_IF_ERROR(job.Poll());
      WK_RETURN_IF_ERROR(Stage(piece, base.recordings()));
    }
    return absl::OkStatus();
  }

  absl::Status Settle(const Version& base, v1::AppendRecordingsResponse& response, core::Job& job) {
    for (auto& [id, draft] : drafts_) {
      if (base.recordings().Find(id) != draft.stored) {
        return absl::AbortedError(About(id, " was changed by another call meanwhile; try again"));
      }
      WK_RETURN_IF_ERROR(SettleDraft(draft, response, job));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Version> Build(const Version& base, core::Job& /*job*/) const {
    std::vector<core::RecordingPtr> changed;
    int64_t points = base.points;
    for (const auto& [id, draft] : drafts_) {
      if (!draft.changed) continue;
      points += draft.recording.length() - (draft.stored ? draft.stored->length() : 0);
      changed.push_back(std::make_shared<const Recording>(draft.recording));
    }
    WK_ASSIGN_OR_RETURN(core::RecordingSet next, base.recordings().With(std::move(changed)));
    return Version{std::move(next), points};
  }

  absl::Status Record(const std::string& name, Transaction& transaction) const {
    for (const auto& [id, draft] : drafts_) {
      if (!draft.changed) continue;
      WK_RETURN_IF_ERROR(call_.interruption()());
      WK_RETURN_IF_ERROR(draft.anew ? transaction.PutRecording(name, draft.recording)
                                    : transaction.AppendRecording(name, draft.recording));
    }
    return absl::OkStatus();
  }

 private:
  struct Draft {
    core::RecordingPtr stored;  // Null for a new id.
    bool anew = false;          // Whether `recording` began empty rather than as `stored`.
    Recording recording;
    bool whole = false;  // Whether the call sends all of it, rather than points to add.
    int64_t next_start = 0;
    size_t counted_bytes = 0;
    bool changed = true;
  };

  Draft Begin(const v1::RecordingPiece& piece, const core::Metadata& metadata,
              const core::RecordingSet& base) const {
    const core::RecordingPtr stored = base.Find(piece.id());
    if (stored && !(replace_ && piece.start() == 0)) {
      return {.stored = stored,
              .recording = *stored,
              .whole = !piece.has_start(),
              .counted_bytes = stored->MemoryBytes()};
    }
    auto clock = static_cast<core::Clock>(piece.clock());
    if (clock == core::Clock::kNone && !piece.times().empty()) clock = core::Clock::kNumbers;
    return {stored, true, Recording(metadata, ValuesOf(piece).channels, clock)};
  }

  absl::Status Stage(const v1::RecordingPiece& piece, const core::RecordingSet& base) {
    WK_ASSIGN_OR_RETURN(const auto metadata,
                        DecodeMetadata(piece.id(), piece.label(), piece.tags()));
    WK_RETURN_IF_ERROR(ValidatePiece(piece));
    WK_RETURN_IF_ERROR(core::ValidateShape(base.settings(), ValuesOf(piece), About(piece.id())));
    auto found = drafts_.find(piece.id());
    if (found == drafts_.end())
      found = drafts_.emplace(piece.id(), Begin(piece, metadata, base)).first;
    Draft& draft = found->second;
    WK_RETURN_IF_ERROR(ValidateFit(piece, metadata, draft.recording));
    const int64_t start = piece.has_start() ? piece.start() : draft.next_start;
    WK_ASSIGN_OR_RETURN(draft.recording, Continued(draft.recording, piece, start));
    draft.next_start = start + ValuesOf(piece).length();
    const size_t bytes = std::max(draft.counted_bytes, draft.recording.MemoryBytes());
    call_.churned_bytes += bytes - std::exchange(draft.counted_bytes, bytes);
    return share_.Resize(call_.churned_bytes);
  }

  // Decides whether a draft changes anything, and counts it.
  static absl::Status SettleDraft(Draft& draft, v1::AppendRecordingsResponse& response,
                                  core::Job& job) {
    const int64_t written = draft.recording.length() - (draft.anew ? 0 : draft.stored->length());
    bool same = written == 0;
    if (draft.whole && (!same || draft.next_start != draft.stored->length())) {
      return absl::AlreadyExistsError(About(draft.stored->metadata().id, " is stored already with ",
                                            draft.stored->length(), " points, not ",
                                            draft.next_start, "; append to it or replace it"));
    }
    if (draft.anew && draft.stored) {
      WK_ASSIGN_OR_RETURN(same, SameRecording(*draft.stored, draft.recording, job));
    }
    draft.changed = !same;
    if (same) {
      response.set_unchanged(response.unchanged() + 1);
    } else if (!draft.stored) {
      response.set_added(response.added() + 1);
    } else if (draft.anew) {
      response.set_replaced(response.replaced() + 1);
    } else {
      response.set_extended(response.extended() + 1);
    }
    if (!same) response.set_points(response.points() + written);
    return absl::OkStatus();
  }

  Call& call_;
  const bool replace_;
  MemoryBudget::Share share_;
  std::map<std::string, Draft> drafts_;
};

}  // namespace

absl::Status AppendRecordings(Call& call, Reader<v1::AppendRecordingsRequest> read,
                              v1::AppendRecordingsResponse& response) {
  return Ingest<RecordingStaging>(call, read, response);
}

}  // namespace warpkin::server::handlers
