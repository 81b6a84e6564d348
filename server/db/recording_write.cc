#include "server/db/recording_write.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/placement.h"
#include "core/series/validate.h"
#include "server/db/catalog.h"

namespace warpkin::server::db {
namespace {

using core::Recording;

template <class... Parts>
std::string About(const std::string& id, const Parts&... parts) {
  return absl::StrCat("recording ", core::Quoted(id), parts...);
}

absl::StatusOr<core::ArrangedValues> ValuesToPlace(const Piece& piece,
                                                   const core::Settings& settings,
                                                   const core::ChannelNames& order) {
  const std::string subject = About(piece.metadata.id);
  WK_ASSIGN_OR_RETURN(auto values,
                      core::ArrangeChannels(piece.values, piece.channel_names, order, subject));
  WK_RETURN_IF_ERROR(core::ValidateShape(settings, values.view, subject));
  return values;
}

// Checks that a piece says nothing of its recording that is not so.
absl::Status ValidateFit(const Piece& piece, const Recording& recording) {
  const core::Metadata& said = piece.metadata;
  const core::Metadata& has = recording.metadata();
  // A recording may have been given more tags since its sender's last piece.
  if ((!said.label.empty() && said.label != has.label) ||
      !std::ranges::includes(has.tags, said.tags)) {
    return absl::AlreadyExistsError(About(has.id,
                                          " has another label or other tags; relabel it, or write "
                                          "it anew with replace, to change them"));
  }
  if (piece.values.channels != recording.channels()) {
    return absl::InvalidArgumentError(About(has.id, " has ", recording.channels(),
                                            " channels, and a piece ", piece.values.channels));
  }
  if (piece.times.empty() != (recording.clock() == core::Clock::kNone)) {
    return absl::InvalidArgumentError(About(has.id, " needs times in every piece or in none"));
  }
  if (piece.clock != core::Clock::kNone && piece.clock != recording.clock()) {
    return absl::InvalidArgumentError(About(has.id, " has another clock than this piece"));
  }
  return absl::OkStatus();
}

}  // namespace

RecordingWrite::WaitingPiece::WaitingPiece(Piece borrowing)
    : values(borrowing.values.data.begin(), borrowing.values.data.end()),
      times(borrowing.times.begin(), borrowing.times.end()),
      piece(std::move(borrowing)) {
  piece.values.data = values;
  piece.times = times;
}

size_t RecordingWrite::WaitingPiece::MemoryBytes() const {
  size_t bytes = sizeof(*this) + (values.size() + times.size()) * sizeof(double);
  bytes += TextBytes(piece.metadata);
  bytes += piece.metadata.tags.size() * sizeof(core::Tags::value_type);
  for (const std::string& name : piece.channel_names) bytes += sizeof(std::string) + name.size();
  return bytes;
}

RecordingWrite::RecordingWrite(Context& context, WriteTarget target, bool at_end, std::string token)
    : Write(context, CollectionKind::kRecordings, std::move(target)),
      at_end_(at_end),
      token_(this->target().collection, std::move(token)) {}

absl::Status RecordingWrite::Add(size_t count, Make make) {
  if (at_end_ && target().replace) return absl::InvalidArgumentError("`at_end` excludes `replace`");
  WK_RETURN_IF_ERROR(token_.Validate());
  WK_RETURN_IF_ERROR(ReclaimRoom());
  WK_RETURN_IF_ERROR(context().Compute([&](core::Job& job) {
    for (size_t i = 0; i < count; ++i) {
      WK_RETURN_IF_ERROR(job.Poll());
      WK_ASSIGN_OR_RETURN(Piece piece, make(i));
      token_.Add(piece);
      if (refusal_.ok()) refusal_ = PlaceOrKeep(std::move(piece));
      if (token_.empty()) WK_RETURN_IF_ERROR(refusal_);
    }
    return absl::OkStatus();
  }));
  if (refusal_.ok()) return absl::OkStatus();
  // A repeat gets its first reply even if its pieces no longer fit the recording, or the memory.
  WK_ASSIGN_OR_RETURN(const bool remembered, token_.IsRemembered(context()));
  return remembered ? absl::OkStatus() : refusal_;
}

absl::Status RecordingWrite::PlaceOrKeep(Piece piece) {
  const core::Settings& settings = base().settings();
  if (waiting_.empty()) {
    const bool order_is_open = piece.NamesChannels() && settings.channel_names.empty();
    const bool has_recordings = context().catalog().node() == nullptr;
    if (!at_end_ && !order_is_open && has_recordings) return Place(piece);
    // So that a long stream with the wrong channels is refused at its start.
    WK_RETURN_IF_ERROR(ValuesToPlace(piece, settings, settings.channel_names).status());
  }
  waiting_.emplace_back(std::move(piece));
  waiting_bytes_ += waiting_.back().MemoryBytes();
  return share().Resize(staged_bytes() + waiting_bytes_);
}

absl::Status RecordingWrite::Place(const Piece& piece) {
  if (channel_order().empty() && piece.NamesChannels()) {
    WK_RETURN_IF_ERROR(
        ChooseChannelOrder(piece.channel_names, piece.values.channels, About(piece.metadata.id)));
  }
  WK_ASSIGN_OR_RETURN(const auto values, ValuesToPlace(piece, base().settings(), channel_order()));
  Draft& draft = DraftFor(piece);
  WK_RETURN_IF_ERROR(ValidateFit(piece, draft.recording));
  if (at_end_ && !piece.start) {
    WK_RETURN_IF_ERROR(core::PlaceAtEnd(draft.recording, values.view, piece.times, nullptr));
  } else {
    const int64_t start = piece.start.value_or(draft.next_start);
    WK_RETURN_IF_ERROR(core::PlaceAt(draft.recording, start, values.view, piece.times, nullptr));
    draft.next_start = start + values.view.length();
  }
  const size_t bytes = std::max(draft.counted_bytes, draft.recording.MemoryBytes());
  AddStagedBytes(bytes - draft.counted_bytes);
  draft.counted_bytes = bytes;
  return share().Resize(staged_bytes() + waiting_bytes_);
}

RecordingWrite::Draft& RecordingWrite::DraftFor(const Piece& piece) {
  const std::string& id = piece.metadata.id;
  if (const auto found = drafts_.find(id); found != drafts_.end()) return found->second;
  return drafts_.emplace(id, NewDraft(piece)).first->second;
}

RecordingWrite::Draft RecordingWrite::NewDraft(const Piece& piece) const {
  const core::RecordingPtr stored = base().recordings().Find(piece.metadata.id);
  const bool replaces = target().replace && piece.start.value_or(0) == 0;
  if (stored && !replaces) {
    return {.stored = stored,
            .recording = *stored,
            .whole = !piece.start && !at_end_,
            .counted_bytes = stored->MemoryBytes()};
  }
  core::Clock clock = piece.clock;
  if (clock == core::Clock::kNone && !piece.times.empty()) clock = core::Clock::kNumbers;
  return {.stored = stored,
          .anew = true,
          .recording = Recording(piece.metadata, piece.values.channels, clock)};
}

void RecordingWrite::Rewind() {
  if (!staged_) {
    if (size() == WriteSize::kSmall) staged_.emplace(drafts_, channel_order());
    return;
  }
  drafts_ = staged_->first;
  SetChannelOrder(staged_->second);
  counts_ = {};
  repeated_ = false;
}

absl::Status RecordingWrite::Settle(NextVersion& /*next*/) {
  Rewind();
  WK_ASSIGN_OR_RETURN(const auto first_counts, token_.FirstCounts(context()));
  if (first_counts) {
    repeated_ = true;
    counts_ = *first_counts;
    drafts_.clear();
    SetChannelOrder({});
    return absl::OkStatus();
  }
  WK_RETURN_IF_ERROR(refusal_);
  return context().Compute([&](core::Job& job) { return SettleDrafts(job); });
}

absl::Status RecordingWrite::SettleDrafts(core::Job& job) {
  const bool renamed =
      !channel_order().empty() && channel_order() != base().settings().channel_names;
  for (const auto& [id, draft] : drafts_) {
    if (renamed || base().recordings().Find(id) != draft.stored) {
      return absl::AbortedError(About(id, " was changed by another call meanwhile; try again"));
    }
  }
  for (auto waiting = waiting_.begin(); waiting != waiting_.end();) {
    WK_RETURN_IF_ERROR(job.Poll());
    if (!staged_) waiting_bytes_ -= waiting->MemoryBytes();
    WK_RETURN_IF_ERROR(Place(waiting->piece));
    waiting = staged_ ? std::next(waiting) : waiting_.erase(waiting);
  }
  for (auto& [id, draft] : drafts_) WK_RETURN_IF_ERROR(SettleDraft(draft, job));
  return absl::OkStatus();
}

// Decides whether a draft changes anything, and counts it.
absl::Status RecordingWrite::SettleDraft(Draft& draft, core::Job& job) {
  const int64_t written = draft.recording.length() - (draft.anew ? 0 : draft.stored->length());
  bool same = written == 0;
  if (draft.whole && (!same || draft.next_start != draft.stored->length())) {
    return absl::AlreadyExistsError(About(draft.stored->metadata().id, " is stored already with ",
                                          draft.stored->length(), " points, not ", draft.next_start,
                                          "; append to it or replace it"));
  }
  if (draft.anew && draft.stored) {
    WK_ASSIGN_OR_RETURN(same, core::SameContent(*draft.stored, draft.recording, job));
  }
  draft.changed = !same;
  if (same) {
    ++counts_.unchanged;
  } else if (!draft.stored) {
    ++counts_.added;
  } else if (draft.anew) {
    ++counts_.replaced;
  } else {
    ++counts_.extended;
  }
  if (!same) counts_.points += written;
  return absl::OkStatus();
}

absl::Status RecordingWrite::Build(NextVersion& next, core::Job& /*job*/) const {
  std::vector<core::RecordingPtr> changed;
  int64_t points = base().points;
  for (const auto& [id, draft] : drafts_) {
    if (!draft.changed) continue;
    points += draft.recording.length() - (draft.stored ? draft.stored->length() : 0);
    changed.push_back(std::make_shared<const Recording>(draft.recording));
  }
  WK_ASSIGN_OR_RETURN(core::RecordingSet set, base().recordings().With(std::move(changed)));
  next.Set({std::move(set), points});
  return absl::OkStatus();
}

// In a cluster every piece waits.
Reach RecordingWrite::reach() const {
  Reach reach;
  std::set<std::string_view> begun;
  for (const WaitingPiece& waiting : waiting_) {
    const Piece& piece = waiting.piece;
    Touch touch{.id = piece.metadata.id};
    const bool begins = at_end_ || begun.insert(touch.id).second;
    if (piece.start || (begins && !at_end_)) {
      touch.position = piece.start.value_or(0);
    } else if (at_end_) {
      for (const double time : piece.times) touch.time = std::min(touch.time, time);
    }
    reach.recordings.push_back(touch);
  }
  return reach;
}

absl::Status RecordingWrite::Record(Transaction& transaction) const {
  if (repeated_) return absl::OkStatus();
  const std::string& name = target().collection;
  std::vector<RecordingChange> changes;
  for (const auto& [id, draft] : drafts_) {
    if (!draft.changed) continue;
    WK_RETURN_IF_ERROR(context().interruption()());
    if (draft.anew) {
      WK_RETURN_IF_ERROR(transaction.PutRecording(name, draft.recording));
    } else {
      changes.push_back({std::make_shared<const Recording>(draft.recording), draft.stored->first(),
                         draft.stored->length()});
    }
  }
  WK_RETURN_IF_ERROR(transaction.ChangeRecordings(name, changes));
  return token_.Record(counts_, transaction);
}

}  // namespace warpkin::server::db
