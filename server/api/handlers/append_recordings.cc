#include <algorithm>
#include <list>
#include <map>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/series/placement.h"
#include "core/series/validate.h"
#include "server/api/decode.h"
#include "server/api/handlers/append_token.h"
#include "server/api/handlers/handlers.h"
#include "server/api/handlers/ingest.h"

namespace warpkin::server::handlers {
namespace {

using core::Recording;

template <class... Parts>
std::string About(const std::string& id, const Parts&... parts) {
  return absl::StrCat("recording ", core::Quoted(id), parts...);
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

absl::StatusOr<core::ArrangedValues> ValuesToPlace(const v1::RecordingPiece& piece,
                                                   const core::Settings& settings,
                                                   const core::ChannelNames& order) {
  const std::string subject = About(piece.id());
  WK_ASSIGN_OR_RETURN(auto values, ArrangedValuesOf(piece, order, subject));
  WK_RETURN_IF_ERROR(core::ValidateShape(settings, values.view, subject));
  return values;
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

// Adds each piece to a draft of its recording as it arrives. Pieces whose place or channel order
// another write could still change wait instead, until this one has the collection to itself.
class RecordingStaging {
 public:
  static constexpr StoredKind kKind = StoredKind::kRecordings;

  RecordingStaging(Call& call, const v1::AppendRecordingsRequest& first)
      : call_(call),
        replace_(first.options().replace()),
        at_end_(first.at_end()),
        token_(first),
        share_(call.catalog().budget(), MemoryBudget::Use::kData) {}

  absl::Status Add(const v1::AppendRecordingsRequest& request, const Version& base) {
    if (at_end_ && replace_) return absl::InvalidArgumentError("`at_end` excludes `replace`");
    WK_RETURN_IF_ERROR(token_.Validate());
    token_.Add(request);
    if (!refusal_.ok()) return absl::OkStatus();
    refusal_ = call_.Compute([&](core::Job& job) {
      for (const v1::RecordingPiece& piece : request.pieces()) {
        WK_RETURN_IF_ERROR(job.Poll());
        WK_RETURN_IF_ERROR(Take(piece, base.recordings()));
      }
      return absl::OkStatus();
    });
    if (refusal_.ok()) return absl::OkStatus();
    // A repeat gets its first reply even if its pieces no longer fit the recording, or the memory.
    WK_ASSIGN_OR_RETURN(const bool remembered, token_.IsRemembered(call_.catalog().store()));
    return remembered ? absl::OkStatus() : refusal_;
  }

  absl::Status Settle(const Version& base, v1::AppendRecordingsResponse& response) {
    WK_RETURN_IF_ERROR(token_.Repeat(call_.catalog().store(), response));
    if (response.repeated()) {
      drafts_.clear();
      order_.clear();
    } else {
      WK_RETURN_IF_ERROR(refusal_);
      WK_RETURN_IF_ERROR(call_.Compute(
          [&](core::Job& job) { return SettleDrafts(base.recordings(), response, job); }));
    }
    counts_ = response;
    return absl::OkStatus();
  }

  const core::ChannelNames& channel_names() const { return order_; }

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
    return token_.Record(counts_, transaction);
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
              .whole = !piece.has_start() && !at_end_,
              .counted_bytes = stored->MemoryBytes()};
    }
    auto clock = static_cast<core::Clock>(piece.clock());
    if (clock == core::Clock::kNone && !piece.times().empty()) clock = core::Clock::kNumbers;
    return {stored, true, Recording(metadata, ValuesOf(piece).channels, clock)};
  }

  absl::Status Take(const v1::RecordingPiece& piece, const core::RecordingSet& base) {
    WK_RETURN_IF_ERROR(ValidatePiece(piece));
    const core::Settings& settings = base.settings();
    const bool order_is_open = NamesChannels(piece) && settings.channel_names.empty();
    if (!at_end_ && !order_is_open && waiting_.empty()) return Place(piece, base);
    // So that a long stream with the wrong channels is refused at its start.
    if (waiting_.empty()) {
      WK_RETURN_IF_ERROR(ValuesToPlace(piece, settings, settings.channel_names).status());
    }
    waiting_bytes_ += waiting_.emplace_back(piece).SpaceUsedLong();
    return share_.Resize(call_.churned_bytes + waiting_bytes_);
  }

  absl::Status Place(const v1::RecordingPiece& piece, const core::RecordingSet& base) {
    WK_ASSIGN_OR_RETURN(const auto metadata,
                        DecodeMetadata(piece.id(), piece.label(), piece.tags()));
    const core::ChannelNames& stored_order = base.settings().channel_names;
    if (order_.empty() && NamesChannels(piece)) {
      order_ = stored_order.empty() ? ChannelNamesOf(piece) : stored_order;
      if (stored_order.empty()) {
        WK_RETURN_IF_ERROR(core::ValidateChannelNames(order_, piece.channels(), About(piece.id())));
      }
    }
    WK_ASSIGN_OR_RETURN(const auto values, ValuesToPlace(piece, base.settings(), order_));
    auto found = drafts_.find(piece.id());
    if (found == drafts_.end())
      found = drafts_.emplace(piece.id(), Begin(piece, metadata, base)).first;
    Draft& draft = found->second;
    WK_RETURN_IF_ERROR(ValidateFit(piece, metadata, draft.recording));
    if (at_end_ && !piece.has_start()) {
      WK_ASSIGN_OR_RETURN(draft.recording,
                          core::PlaceAtEnd(draft.recording, values.view, TimesOf(piece)));
    } else {
      const int64_t start = piece.has_start() ? piece.start() : draft.next_start;
      WK_ASSIGN_OR_RETURN(draft.recording,
                          core::PlaceAt(draft.recording, start, values.view, TimesOf(piece)));
      draft.next_start = start + values.view.length();
    }
    const size_t bytes = std::max(draft.counted_bytes, draft.recording.MemoryBytes());
    call_.churned_bytes += bytes - std::exchange(draft.counted_bytes, bytes);
    return share_.Resize(call_.churned_bytes + waiting_bytes_);
  }

  absl::Status SettleDrafts(const core::RecordingSet& base, v1::AppendRecordingsResponse& response,
                            core::Job& job) {
    const bool renamed = !order_.empty() && order_ != base.settings().channel_names;
    for (const auto& [id, draft] : drafts_) {
      if (renamed || base.Find(id) != draft.stored) {
        return absl::AbortedError(About(id, " was changed by another call meanwhile; try again"));
      }
    }
    for (; !waiting_.empty(); waiting_.pop_front()) {
      WK_RETURN_IF_ERROR(job.Poll());
      waiting_bytes_ -= waiting_.front().SpaceUsedLong();
      WK_RETURN_IF_ERROR(Place(waiting_.front(), base));
    }
    for (auto& [id, draft] : drafts_) WK_RETURN_IF_ERROR(SettleDraft(draft, response, job));
    return absl::OkStatus();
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
      WK_ASSIGN_OR_RETURN(same, core::SameContent(*draft.stored, draft.recording, job));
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
  const bool at_end_;
  AppendToken token_;
  MemoryBudget::Share share_;
  absl::Status refusal_;  // Held back while the call may turn out to be a repeat.
  std::map<std::string, Draft> drafts_;
  core::ChannelNames order_;  // The order of the drafts' channels, once a piece has named them.
  std::list<v1::RecordingPiece> waiting_;
  size_t waiting_bytes_ = 0;
  v1::AppendRecordingsResponse counts_;
};

}  // namespace

absl::Status AppendRecordings(Call& call, Reader<v1::AppendRecordingsRequest> read,
                              v1::AppendRecordingsResponse& response) {
  return Ingest<RecordingStaging>(call, read, response);
}

}  // namespace warpkin::server::handlers
