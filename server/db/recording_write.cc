#include "server/db/recording_write.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <memory_resource>
#include <numeric>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/base/slices.h"
#include "core/series/placement.h"
#include "core/series/retention.h"
#include "core/series/validate.h"
#include "server/db/catalog.h"

namespace warpkin::server::db {
namespace {

using core::Recording;

// A draft, and the copies of its recording's object and entry in the set.
constexpr size_t kBytesPerDraft = 320;

template <class... Parts>
std::string About(const std::string& id, const Parts&... parts) {
  return absl::StrCat("recording ", core::Quoted(id), parts...);
}

size_t MemoryBytes(const Piece& piece) {
  size_t bytes = sizeof(Piece) + piece.values.data.size_bytes() + piece.times.size_bytes();
  bytes += TextBytes(piece.metadata);
  bytes += piece.metadata.tags.size() * sizeof(core::Tags::value_type);
  for (const std::string& name : piece.channel_names) bytes += sizeof(std::string) + name.size();
  for (const std::string& id : piece.ids) bytes += sizeof(std::string) + id.size();
  return bytes;
}

absl::StatusOr<core::ArrangedValues> ValuesToPlace(const Piece& piece, size_t index,
                                                   const core::Settings& settings,
                                                   const core::ChannelNames& order) {
  const core::ValuesView sent = piece.values_of(index);
  const bool in_order = piece.channel_names.empty() || piece.channel_names == order;
  if (in_order && sent.channels == settings.channels) return core::ArrangedValues{sent};
  const std::string subject = About(piece.id(index));
  WK_ASSIGN_OR_RETURN(auto values,
                      core::ArrangeChannels(sent, piece.channel_names, order, subject));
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

// Each tick copies the object of every recording, and frees the copy before. In the general heap
// these scatter among the points, which slows appends by a quarter.
std::shared_ptr<Recording> PooledCopy(const Recording& recording) {
  static auto* const pool = new std::pmr::synchronized_pool_resource;  // Outlives every recording.
  return std::allocate_shared<Recording>(std::pmr::polymorphic_allocator<>(pool), recording);
}

// A repeated id keeps the order of its points.
std::vector<size_t> IndexesInIdOrder(const Piece& piece) {
  std::vector<size_t> indexes(piece.size());
  std::iota(indexes.begin(), indexes.end(), 0);
  if (std::ranges::is_sorted(piece.ids, core::IdLess)) return indexes;
  const auto earlier = [&](size_t a, size_t b) {
    return piece.id(a) == piece.id(b) ? a < b : core::IdLess(piece.id(a), piece.id(b));
  };
  std::ranges::sort(indexes, earlier);
  return indexes;
}

std::shared_ptr<Recording> EmptyRecording(const Piece& piece, size_t index) {
  core::Clock clock = piece.clock;
  if (clock == core::Clock::kNone && !piece.times.empty()) clock = core::Clock::kNumbers;
  core::RecordingOrigin origin;
  if (piece.after_expiry) origin.first = piece.start.value_or(0);
  if (origin.first > 0 && !piece.times.empty()) {
    origin.expired_time = std::nextafter(piece.times_of(index).front(), -HUGE_VAL);
  }
  const core::Metadata metadata{piece.id(index), piece.metadata.label, piece.metadata.tags};
  return std::make_shared<Recording>(metadata, piece.values.channels, clock, origin);
}

// Cuts `ranges` down to what lies within `bounds`.
void Clip(std::vector<core::PositionRange>& ranges, core::PositionRange bounds) {
  for (core::PositionRange& range : ranges) {
    range = {std::max(range.start, bounds.start), std::min(range.end, bounds.end)};
  }
  std::erase_if(ranges, [](core::PositionRange range) { return range.start >= range.end; });
}

}  // namespace

RecordingWrite::WaitingPiece::WaitingPiece(Piece borrowing) : piece(std::move(borrowing)) {
  const size_t values = piece.values.data.size();
  numbers.reserve(values + piece.times.size());
  numbers.insert(numbers.end(), piece.values.data.begin(), piece.values.data.end());
  numbers.insert(numbers.end(), piece.times.begin(), piece.times.end());
  piece.values.data = std::span(numbers).first(values);
  piece.times = std::span(numbers).subspan(values);
}

RecordingWrite::RecordingWrite(Context& context, WriteTarget target, bool at_end, std::string token)
    : Write(context, CollectionKind::kRecordings, std::move(target)),
      at_end_(at_end),
      token_(this->target().collection, std::move(token)),
      must_wait_(at_end || context.catalog().node() != nullptr) {}

absl::Status RecordingWrite::Add(size_t count, Make make) {
  if (at_end_ && target().replace) return absl::InvalidArgumentError("`at_end` excludes `replace`");
  WK_RETURN_IF_ERROR(token_.Validate());
  WK_RETURN_IF_ERROR(ReclaimRoom());
  WK_RETURN_IF_ERROR(context().Compute([&](core::Job& job) {
    for (size_t i = 0; i < count; ++i) {
      WK_RETURN_IF_ERROR(job.Poll());
      WK_ASSIGN_OR_RETURN(Piece piece, make(i));
      token_.Add(piece);
      if (refusal_.ok()) refusal_ = PlaceOrKeep(std::move(piece), job);
      if (token_.empty()) WK_RETURN_IF_ERROR(refusal_);
    }
    return absl::OkStatus();
  }));
  if (refusal_.ok()) return absl::OkStatus();
  // A repeat gets its first reply even if its pieces no longer fit the recording, or the memory.
  WK_ASSIGN_OR_RETURN(const bool remembered, token_.IsRemembered(context()));
  return remembered ? absl::OkStatus() : refusal_;
}

absl::Status RecordingWrite::PlaceOrKeep(Piece piece, core::Job& job) {
  const core::Settings& settings = base().settings();
  const size_t bytes = MemoryBytes(piece);
  sent_bytes_ += bytes;
  if (piece.NamesChannels() && settings.channel_names.empty()) must_wait_ = true;
  if (!must_wait_ && size() != WriteSize::kSmall) {
    WK_RETURN_IF_ERROR(PlaceWaiting(job));
    return Place(piece, job);
  }
  if (waiting_.empty()) {
    // So that a long stream with the wrong channels is refused at its start.
    WK_RETURN_IF_ERROR(ValuesToPlace(piece, 0, settings, settings.channel_names).status());
  }
  waiting_.emplace_back(std::move(piece));
  waiting_bytes_ += bytes;
  return CountMemory();
}

// A small write keeps its pieces, since it may have to settle again.
absl::Status RecordingWrite::PlaceWaiting(core::Job& job) {
  const bool keep = size() == WriteSize::kSmall;
  for (auto waiting = waiting_.begin(); waiting != waiting_.end();) {
    if (!keep) waiting_bytes_ -= MemoryBytes(waiting->piece);
    WK_RETURN_IF_ERROR(Place(waiting->piece, job));
    waiting = keep ? std::next(waiting) : waiting_.erase(waiting);
  }
  return absl::OkStatus();
}

absl::Status RecordingWrite::Place(const Piece& piece, core::Job& job) {
  constexpr size_t kRecordingsAtOnce = 64;
  if (channel_order().empty() && piece.NamesChannels()) {
    WK_RETURN_IF_ERROR(
        ChooseChannelOrder(piece.channel_names, piece.values.channels, About(piece.id(0))));
  }
  retention_of_drafts_ = base().settings().retention;
  if (drafts_.empty()) drafts_.reserve(piece.size());
  const std::vector<size_t> order = IndexesInIdOrder(piece);
  std::vector<std::string_view> ids;
  return core::ForEachSlice(std::span(order), kRecordingsAtOnce, [&](auto indexes) {
    WK_RETURN_IF_ERROR(job.Poll());
    ids.clear();
    for (const size_t index : indexes) ids.push_back(piece.id(index));
    const auto stored = base().recordings().recordings().FindSorted(ids);
    for (const core::RecordingPtr* recording : stored) {
      if (*recording) (*recording)->Prefetch();
    }
    for (size_t i = 0; i < indexes.size(); ++i) {
      WK_RETURN_IF_ERROR(PlaceOne(piece, indexes[i], *stored[i]));
      WK_RETURN_IF_ERROR(CountMemory());
    }
    return absl::OkStatus();
  });
}

absl::Status RecordingWrite::PlaceOne(const Piece& piece, size_t index,
                                      const core::RecordingPtr& stored) {
  WK_ASSIGN_OR_RETURN(const core::ArrangedValues arranged,
                      ValuesToPlace(piece, index, base().settings(), channel_order()));
  const core::ValuesView values = arranged.view;
  Draft& draft = DraftFor(piece, index, stored);
  Recording& recording = *draft.recording;
  WK_RETURN_IF_ERROR(ValidateFit(piece, recording));
  const std::span<const double> times = piece.times_of(index);
  auto* const filled = draft.whole ? nullptr : &draft.filled;
  if (at_end_ && !piece.start) {
    WK_RETURN_IF_ERROR(core::PlaceAtEnd(recording, values, times, filled));
  } else {
    const int64_t start = piece.start.value_or(draft.next_start);
    WK_RETURN_IF_ERROR(core::PlaceAt(recording, start, values, times, filled));
    draft.next_start = start + values.length();
  }
  WK_RETURN_IF_ERROR(core::Retain(retention_of_drafts_, recording));
  const size_t bytes = std::max(draft.counted_bytes, recording.MemoryBytes());
  AddStagedBytes(bytes - draft.counted_bytes);
  draft.counted_bytes = bytes;
  return absl::OkStatus();
}

RecordingWrite::Draft& RecordingWrite::DraftFor(const Piece& piece, size_t index,
                                                const core::RecordingPtr& stored) {
  // As long as the ids rise, each is new and the drafts need no index.
  const std::string& id = piece.id(index);
  const bool rising =
      draft_indexes_.empty() && (drafts_.empty() || core::IdLess(drafts_.back().id(), id));
  if (!rising) {
    for (size_t i = draft_indexes_.size(); i < drafts_.size(); ++i) {
      draft_indexes_.emplace(drafts_[i].id(), i);
    }
    const auto found = draft_indexes_.find(id);
    if (found != draft_indexes_.end()) return drafts_[found->second];
  }
  Draft& draft = drafts_.emplace_back(NewDraft(piece, index, stored));
  draft.length_before = draft.recording->length();
  AddStagedBytes(kBytesPerDraft);
  return draft;
}

RecordingWrite::Draft RecordingWrite::NewDraft(const Piece& piece, size_t index,
                                               const core::RecordingPtr& stored) const {
  Draft draft{.stored = stored};
  const bool from_beginning = piece.start.value_or(0) == 0 || piece.after_expiry;
  draft.anew = !draft.stored || (target().replace && from_beginning);
  if (draft.anew) {
    draft.recording = EmptyRecording(piece, index);
  } else {
    draft.recording = PooledCopy(*stored);
    draft.whole = !piece.start && !at_end_;
    draft.counted_bytes = draft.stored->MemoryBytes();
  }
  return draft;
}

// The share grows in steps, so that a piece does not take the budget's lock for each recording.
absl::Status RecordingWrite::CountMemory() {
  constexpr size_t kStepBytes = size_t{16} << 10;
  const size_t bytes = staged_bytes() + waiting_bytes_;
  return bytes <= share().bytes() ? absl::OkStatus() : share().Resize(bytes + kStepBytes);
}

void RecordingWrite::ForgetDrafts() {
  draft_indexes_.clear();
  drafts_.clear();
  puts_.clear();
  changes_.clear();
  more_points_held_ = 0;
  counts_ = {};
  SetChannelOrder({});
}

absl::Status RecordingWrite::Settle(NextVersion& /*next*/) {
  WK_ASSIGN_OR_RETURN(const auto first_counts, token_.FirstCounts(context()));
  repeated_ = first_counts.has_value();
  if (repeated_ || size() == WriteSize::kSmall) ForgetDrafts();
  if (first_counts) {
    counts_ = *first_counts;
    return absl::OkStatus();
  }
  WK_RETURN_IF_ERROR(refusal_);
  return context().Compute([&](core::Job& job) { return SettleDrafts(job); });
}

absl::Status RecordingWrite::SettleDrafts(core::Job& job) {
  const core::Settings& settings = base().settings();
  const bool renamed = !channel_order().empty() && channel_order() != settings.channel_names;
  const bool other_settings = renamed || retention_of_drafts_ != settings.retention;
  for (const Draft& draft : drafts_) {
    const std::string& id = draft.id();
    if (other_settings || base().recordings().Find(id) != draft.stored) {
      return absl::AbortedError(About(id, " was changed by another call meanwhile; try again"));
    }
  }
  WK_RETURN_IF_ERROR(PlaceWaiting(job));
  changes_.reserve(drafts_.size());
  for (Draft& draft : drafts_) WK_RETURN_IF_ERROR(SettleDraft(draft, job));
  return absl::OkStatus();
}

// Decides whether a draft changes anything, and counts it.
absl::Status RecordingWrite::SettleDraft(Draft& draft, core::Job& job) {
  const Recording& recording = *draft.recording;
  const int64_t written = recording.length() - draft.length_before;
  if (draft.whole && (written > 0 || draft.next_start != draft.length_before)) {
    return absl::AlreadyExistsError(About(recording.metadata().id, " is stored already with ",
                                          draft.length_before, " points, not ", draft.next_start,
                                          "; append to it or replace it"));
  }
  Clip(draft.filled, {recording.first(), draft.length_before});
  bool same = written == 0 && draft.filled.empty();
  if (draft.anew && draft.stored) {
    WK_ASSIGN_OR_RETURN(same, core::SameContent(*draft.stored, recording, job));
  }
  if (same) {
    ++counts_.unchanged;
    return absl::OkStatus();
  }
  counts_.points += written;
  more_points_held_ += recording.held() - (draft.stored ? draft.stored->held() : 0);
  if (draft.anew) {
    ++(draft.stored ? counts_.replaced : counts_.added);
    puts_.push_back(draft.recording);
  } else {
    ++counts_.extended;
    changes_.push_back(
        {draft.recording, draft.stored->first(), draft.length_before, std::move(draft.filled)});
  }
  return absl::OkStatus();
}

absl::Status RecordingWrite::Build(NextVersion& next, core::Job& /*job*/) const {
  std::vector<core::RecordingPtr> changed = puts_;
  changed.reserve(puts_.size() + changes_.size());
  for (const RecordingChange& change : changes_) changed.push_back(change.recording);
  WK_ASSIGN_OR_RETURN(core::RecordingSet set, base().recordings().With(std::move(changed)));
  next.Set({std::move(set), base().points + more_points_held_});
  return absl::OkStatus();
}

Reach RecordingWrite::reach() const {
  Reach reach;
  if (context().catalog().node() == nullptr) return reach;
  std::set<std::string_view> begun;
  for (const WaitingPiece& waiting : waiting_) {
    const Piece& piece = waiting.piece;
    for (size_t i = 0; i < piece.size(); ++i) {
      Touch touch{.id = piece.id(i)};
      const bool begins = !at_end_ && begun.insert(touch.id).second;
      if (piece.start || begins) {
        touch.position = piece.start.value_or(0);
      } else if (at_end_) {
        for (const double time : piece.times_of(i)) touch.time = std::min(touch.time, time);
      }
      reach.recordings.push_back(touch);
    }
  }
  return reach;
}

absl::Status RecordingWrite::Record(Transaction& transaction) const {
  if (repeated_) return absl::OkStatus();
  const std::string& name = target().collection;
  for (const core::RecordingPtr& recording : puts_) {
    WK_RETURN_IF_ERROR(context().interruption()());
    WK_RETURN_IF_ERROR(transaction.PutRecording(name, *recording));
  }
  if (!changes_.empty()) WK_RETURN_IF_ERROR(transaction.ChangeRecordings(name, changes_));
  return token_.Record(counts_, transaction);
}

}  // namespace warpkin::server::db
