#include "server/db/series_write.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "core/base/slices.h"
#include "core/series/validate.h"

namespace warpkin::server::db {
namespace {

std::string Subject(const core::Series& series) { return "series " + core::Quoted(series.id); }

absl::Status Conflict(const core::Series& series) {
  return absl::AlreadyExistsError(
      Subject(series) +
      " is stored already with other content; write with replace to overwrite it");
}

}  // namespace

absl::Status SeriesWrite::Add(size_t count, Make make) {
  // Most of the time goes to touching new memory, which threads can do side by side.
  constexpr size_t kSeriesInTask = 64;
  WK_RETURN_IF_ERROR(ReclaimRoom());
  return context().Compute([&](core::Job& job) {
    std::vector<absl::StatusOr<IncomingSeries>> batch(count);
    const auto make_some = [&](size_t task, core::Job& worker) {
      const size_t end = std::min(count, (task + 1) * kSeriesInTask);
      for (size_t i = task * kSeriesInTask; i < end; ++i) {
        WK_RETURN_IF_ERROR(worker.Poll());
        batch[i] = make(i);
      }
      return absl::OkStatus();
    };
    WK_RETURN_IF_ERROR(job.ParallelFor((count + kSeriesInTask - 1) / kSeriesInTask, make_some));
    for (absl::StatusOr<IncomingSeries>& incoming : batch) {
      WK_RETURN_IF_ERROR(job.Poll());
      WK_RETURN_IF_ERROR(incoming.status());
      WK_RETURN_IF_ERROR(Stage(*std::move(incoming)));
    }
    return absl::OkStatus();
  });
}

bool SeriesWrite::IsUnchanged(const core::Series& stored, const core::Series& series) const {
  if (keeps_labels_) return stored.values.data == series.values.data;
  return core::SameContent(stored, series);
}

absl::Status SeriesWrite::ValidateChannels(const core::Series& series) const {
  const core::Settings& settings = base().settings();
  const bool unsettled = settings.channels == 0 && !staged_.empty();
  const int channels = unsettled ? staged_.front()->values.channels : settings.channels;
  if (series.values.channels == channels) return absl::OkStatus();
  return core::ValidateShape({.length = settings.length, .channels = channels},
                             series.values.view(), Subject(series));
}

absl::Status SeriesWrite::Stage(IncomingSeries incoming) {
  core::SeriesPtr series = std::move(incoming.series);
  WK_RETURN_IF_ERROR(ValidateChannels(*series));
  if (const auto earlier = by_id_.find(series->id); earlier != by_id_.end()) {
    ++repeats_;
    if (core::SameContent(*earlier->second, *series)) return absl::OkStatus();
    return absl::InvalidArgumentError(Subject(*series) +
                                      " occurs twice in the write, with other content");
  }
  const int length = series->values.length();
  longest_ = std::max(longest_, length);
  const core::SeriesPtr stored = base().series().Find(series->id);
  if (stored && IsUnchanged(*stored, *series)) {
    series = stored;  // So that rerunning an import takes no memory.
  } else if (stored && !target().replace) {
    return Conflict(*series);
  } else {
    const int compared = base().settings().ComparedLength(length);
    AddStagedBytes(core::Snapshot::MemoryBytesToAdd(*series, compared));
    WK_RETURN_IF_ERROR(share().Resize(staged_bytes()));
  }
  by_id_.emplace(series->id, series.get());
  staged_.push_back(std::move(series));
  named_.push_back(incoming.named);
  return absl::OkStatus();
}

absl::Status SeriesWrite::Settle(NextVersion& next) {
  by_id_ = {};
  changed_.clear();
  added_points_ = 0;
  counts_ = {.unchanged = repeats_};
  return context().Compute([&](core::Job& job) { return FindChanges(next, job); });
}

// Another write may have named the channels since this one began.
absl::StatusOr<core::SeriesPtr> SeriesWrite::InLatestOrder(size_t index) const {
  const core::SeriesPtr& series = staged_[index];
  const core::ChannelNames& order = base().settings().channel_names;
  if (!named_[index] || order.empty() || order == channel_order()) return series;
  WK_ASSIGN_OR_RETURN(
      const auto values,
      core::ArrangeChannels(series->values.view(), channel_order(), order, Subject(*series)));
  if (!values.copy) return series;
  return std::make_shared<core::Series>(core::Series{*series, *values.copy});
}

absl::Status SeriesWrite::FindChanges(NextVersion& next, core::Job& job) {
  core::Settings settings = base().settings();
  if (settings.length == 0) settings.length = longest_;
  size_t bytes = 0;
  for (size_t i = 0; i < staged_.size(); ++i) {
    WK_RETURN_IF_ERROR(job.Poll());
    WK_ASSIGN_OR_RETURN(core::SeriesPtr series, InLatestOrder(i));
    const int length = series->values.length();
    const int compared = settings.ComparedLength(length);
    if (compared != length) ++counts_.resampled;
    const core::SeriesPtr stored = next.FindSeries(series->id);
    if (!stored) {
      ++counts_.added;
    } else if (stored == series || IsUnchanged(*stored, *series)) {
      ++counts_.unchanged;
      continue;
    } else if (target().replace) {
      ++counts_.replaced;
      added_points_ -= stored->values.length();
    } else {
      return Conflict(*series);
    }
    added_points_ += length;
    bytes += core::Snapshot::MemoryBytesToAdd(*series, compared);
    changed_.push_back(std::move(series));
  }
  // Only now is it known to what length a first write's series are resampled.
  return share().Resize(bytes);
}

absl::Status SeriesWrite::Build(NextVersion& next, core::Job& job) const {
  WK_ASSIGN_OR_RETURN(core::Snapshot settled, base().series().SettledFor(changed_, job));
  next.Set({std::move(settled), base().points + added_points_});
  next.PutSeries(changed_);
  return absl::OkStatus();
}

// Unchanged series take no memory, but time to compare.
WriteSize SeriesWrite::size() const {
  return std::max(Write::size(),
                  staged_.size() > kFewItems ? WriteSize::kMedium : WriteSize::kSmall);
}

absl::Status SeriesWrite::Record(Transaction& transaction) const {
  return PutInSlices(target().collection, changed_, context().interruption(), transaction);
}

absl::Status PutInSlices(std::string_view collection, std::vector<core::SeriesPtr> series,
                         const core::Interruption& interruption, Transaction& transaction) {
  constexpr size_t kSeriesBetweenPolls = 1'024;
  // In id order, the store's index of ids grows at its end instead of all over.
  if (!std::ranges::is_sorted(series, core::IdLess, &core::Series::id)) {
    std::ranges::sort(series, core::IdLess, &core::Series::id);
  }
  const auto put = [&](std::span<const core::SeriesPtr> slice) {
    WK_RETURN_IF_ERROR(interruption());
    return transaction.PutSeries(collection, slice);
  };
  return core::ForEachSlice(std::span(series), kSeriesBetweenPolls, put);
}

}  // namespace warpkin::server::db
