#include "server/db/shared_edit.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/memory/memory.h"
#include "common/status_macros.h"
#include "server/db/catalog.h"

namespace warpkin::server::db {

SharedEdit::SharedEdit(Catalog& catalog, std::string name,
                       std::unique_ptr<SharedTransaction> transaction)
    : catalog_(catalog),
      name_(std::move(name)),
      transaction_(std::move(transaction)),
      scratch_(catalog.budget(), MemoryBudget::Use::kScratch) {}

absl::StatusOr<std::unique_ptr<SharedEdit>> SharedEdit::Begin(
    Catalog& catalog, SharedStore& store, const std::string& name,
    const core::Interruption& interruption) {
  WK_ASSIGN_OR_RETURN(auto transaction, store.Begin(interruption));
  auto edit = absl::WrapUnique(new SharedEdit(catalog, name, std::move(transaction)));
  WK_ASSIGN_OR_RETURN(edit->head_, edit->transaction_->Head(name));
  if (edit->head_) edit->current_ = std::make_shared<Version>(Version::Hollow(*edit->head_));
  return edit;
}

absl::Status SharedEdit::Read(std::span<Mutation* const> mutations, NextVersion& next) {
  if (!head_) return absl::OkStatus();
  std::vector<Reach> reaches;
  for (const Mutation* mutation : mutations) reaches.push_back(mutation->reach());
  if (head_->kind == CollectionKind::kSeries) return ReadSeries(reaches, next);
  const Reach& first = reaches.front();
  if (first.in_parts && first.selection && first.selection->ids.empty()) {
    return ReadInParts(*mutations.front(), first, next);
  }
  return ReadRecordings(reaches, next);
}

absl::Status SharedEdit::Admit(size_t bytes) {
  read_bytes_ += bytes;
  const bool counted = read_bytes_ < scratch_.bytes() + Context::kLeastCountedBytes;
  return counted ? absl::OkStatus() : scratch_.Resize(read_bytes_);
}

absl::Status SharedEdit::Select(const Selection& selection,
                                absl::FunctionRef<absl::Status(core::Metadata)> take) {
  return transaction_->Scan(name_, selection.ids, [&](core::Metadata metadata) {
    if (selection.ids.empty() && !selection.filter.Matches(metadata)) return absl::OkStatus();
    return take(std::move(metadata));
  });
}

absl::Status SharedEdit::ReadSeries(std::span<const Reach> reaches, NextVersion& next) {
  std::vector<core::SeriesPtr> stored;
  absl::flat_hash_set<std::string_view> found;
  for (const Reach& reach : reaches) {
    std::vector<std::string_view> ids;
    for (const core::SeriesPtr& series : reach.series) ids.push_back(series->id);
    if (ids.empty()) continue;
    WK_RETURN_IF_ERROR(transaction_->ReadSeries(name_, ids, [&](size_t i, core::SeriesPtr series) {
      if (found.contains(series->id)) return absl::OkStatus();
      // So that rerunning an import does not hold everything twice.
      const bool same = core::SameContent(*series, *reach.series[i]);
      stored.push_back(same ? reach.series[i] : std::move(series));
      found.insert(stored.back()->id);
      return same ? absl::OkStatus() : Admit(core::MemoryBytes(*stored.back()));
    }));
  }

  // A lone selection needs no true settings, and those of its stand-ins make the smallest index.
  core::Settings settings = head_->settings;
  if (reaches.size() == 1 && reaches.front().selection) {
    settings = {.lengths = core::Lengths::kNative, .channels = 1};
    current_ = std::make_shared<Version>(Version::Empty(CollectionKind::kSeries, settings));
    next.Set(*current_);
  }
  const core::Values one_point{std::vector<double>(settings.channels), settings.channels};
  const auto stand_in = [&](core::Metadata metadata) {
    if (found.contains(metadata.id)) return absl::OkStatus();
    stored.push_back(std::make_shared<core::Series>(core::Series{std::move(metadata), one_point}));
    found.insert(stored.back()->id);
    return Admit(core::Snapshot::MemoryBytesToAdd(*stored.back(), 1));
  };
  for (const Reach& reach : reaches) {
    if (reach.selection) WK_RETURN_IF_ERROR(Select(*reach.selection, stand_in));
  }
  next.PutSeries(std::move(stored));
  return absl::OkStatus();
}

absl::Status SharedEdit::ReadRecordings(std::span<const Reach> reaches, NextVersion& next) {
  std::map<std::string, Touch, std::less<>> by_id;
  const auto add = [&](const Touch& touch) {
    Touch& earliest = by_id.try_emplace(std::string(touch.id)).first->second;
    earliest.position = std::min(earliest.position, touch.position);
    earliest.time = std::min(earliest.time, touch.time);
  };
  for (const Reach& reach : reaches) {
    std::ranges::for_each(reach.recordings, add);
    if (!reach.selection) continue;
    WK_RETURN_IF_ERROR(Select(*reach.selection, [&](const core::Metadata& metadata) {
      add({metadata.id, reach.selected_from});
      return Admit(sizeof(core::Recording) + TextBytes(metadata));
    }));
  }
  std::vector<Touch> touches;
  for (const auto& [id, touch] : by_id) touches.push_back({id, touch.position, touch.time});
  return ReadEnds(touches, next);
}

absl::Status SharedEdit::ReadInParts(Mutation& mutation, const Reach& reach, NextVersion& next) {
  constexpr size_t kPartOfBudget = 32;
  std::vector<std::string> ids;
  WK_RETURN_IF_ERROR(Select(*reach.selection, [&](core::Metadata metadata) {
    ids.push_back(std::move(metadata.id));
    return absl::OkStatus();
  }));
  const size_t mean_bytes = head_->EstimateBytes() / std::max<int64_t>(1, head_->size);
  const size_t at_once = 1 + catalog_.budget().limit() / kPartOfBudget / (mean_bytes + 1);
  std::vector<Touch> touches;
  for (const std::string& id : ids) {
    if (touches.size() == at_once) {
      NextVersion part(current_);
      WK_RETURN_IF_ERROR(ReadEnds(std::exchange(touches, {}), part));
      WK_RETURN_IF_ERROR(mutation.Apply(part));
      WK_RETURN_IF_ERROR(mutation.Record(*transaction_));
      read_bytes_ = 0;
    }
    touches.push_back({id, reach.selected_from});
  }
  return ReadEnds(touches, next);
}

absl::Status SharedEdit::ReadEnds(std::span<const Touch> touches, NextVersion& next) {
  const auto admit = [this](size_t bytes) { return Admit(bytes); };
  WK_ASSIGN_OR_RETURN(auto ends, transaction_->ReadEnds(name_, touches, admit));
  WK_ASSIGN_OR_RETURN(core::RecordingSet set, current_->recordings().With(std::move(ends)));
  next.Set({std::move(set)});
  return absl::OkStatus();
}

absl::StatusOr<int64_t> SharedEdit::Commit(const Store::Change& change) {
  const std::unique_ptr<SharedTransaction> transaction = std::move(transaction_);
  WK_RETURN_IF_ERROR(change(*transaction));
  WK_ASSIGN_OR_RETURN(head_, transaction->Head(name_));
  return transaction->Commit();
}

CollectionPtr SharedEdit::Summary() const {
  auto summary = std::make_shared<Collection>(name_, Version::Hollow(*head_), catalog_.scheduler(),
                                              catalog_.budget());
  summary->StandFor(*head_);
  return summary;
}

}  // namespace warpkin::server::db
