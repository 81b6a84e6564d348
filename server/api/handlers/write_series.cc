#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/base/slices.h"
#include "core/series/validate.h"
#include "server/api/decode.h"
#include "server/api/handlers/handlers.h"
#include "server/api/handlers/ingest.h"
#include "server/api/handlers/stream.h"

namespace warpkin::server::handlers {
namespace {

class SeriesStaging {
 public:
  static constexpr StoredKind kKind = StoredKind::kSeries;

  SeriesStaging(Call& call, const v1::WriteSeriesRequest& first)
      : call_(call),
        replace_(first.options().replace()),
        share_(call.catalog().budget(), MemoryBudget::Use::kData) {}

  absl::Status Add(const v1::WriteSeriesRequest& request, const Version& base) {
    if (order_.empty()) {
      const auto named = std::ranges::find_if(request.series(), NamesChannels<v1::Series>);
      if (named != request.series().end()) WK_RETURN_IF_ERROR(ChooseOrder(*named, base));
    }
    return call_.Compute([&](core::Job& job) { return DecodeAndStage(request, base, job); });
  }

  absl::Status Settle(const Version& base, v1::WriteSeriesResponse& response) {
    by_id_ = {};
    return call_.Compute([&](core::Job& job) {
      WK_RETURN_IF_ERROR(Rearrange(base.settings().channel_names, job));
      return FindChanges(base, response, job);
    });
  }

  const core::ChannelNames& channel_names() const { return order_; }

  absl::StatusOr<Version> Build(const Version& base, core::Job& job) const {
    WK_ASSIGN_OR_RETURN(core::Snapshot next, base.series().With(changed_, job));
    return Version{std::move(next), base.points + added_points_};
  }

  absl::Status Record(const std::string& name, Transaction& transaction) const {
    constexpr size_t kSeriesBetweenPolls = 1'024;
    // In id order, the store's index of ids grows at its end instead of all over.
    std::vector<core::SeriesPtr> sorted = changed_;
    if (!std::ranges::is_sorted(sorted, core::IdLess, &core::Series::id)) {
      std::ranges::sort(sorted, core::IdLess, &core::Series::id);
    }
    return core::ForEachSlice(std::span<const core::SeriesPtr>(sorted), kSeriesBetweenPolls,
                              [&](auto slice) {
                                WK_RETURN_IF_ERROR(call_.interruption()());
                                return transaction.PutSeries(name, slice);
                              });
  }

 private:
  static absl::Status Conflict(const core::Series& series) {
    return absl::AlreadyExistsError(
        absl::StrCat("series ", core::Quoted(series.id),
                     " is stored already with other content; write with replace to overwrite it"));
  }

  absl::Status ChooseOrder(const v1::Series& first_named, const Version& base) {
    order_ = base.settings().channel_names;
    if (!order_.empty()) return absl::OkStatus();
    order_ = ChannelNamesOf(first_named);
    return core::ValidateChannelNames(order_, first_named.channels(),
                                      "series " + core::Quoted(first_named.id()));
  }

  absl::Status DecodeAndStage(const v1::WriteSeriesRequest& request, const Version& base,
                              core::Job& job) {
    // Most of the time goes to touching new memory, which threads can do side by side.
    constexpr size_t kSeriesInTask = 64;
    const size_t count = request.series_size();
    std::vector<absl::StatusOr<core::SeriesPtr>> decoded(count);
    const auto decode = [&](size_t task, core::Job& worker) {
      for (size_t i = task * kSeriesInTask; i < std::min(count, (task + 1) * kSeriesInTask); ++i) {
        WK_RETURN_IF_ERROR(worker.Poll());
        decoded[i] = DecodeSeries(request.series(static_cast<int>(i)), order_);
      }
      return absl::OkStatus();
    };
    WK_RETURN_IF_ERROR(job.ParallelFor((count + kSeriesInTask - 1) / kSeriesInTask, decode));
    for (int i = 0; absl::StatusOr<core::SeriesPtr> & series : decoded) {
      WK_RETURN_IF_ERROR(job.Poll());
      WK_RETURN_IF_ERROR(series.status());
      WK_RETURN_IF_ERROR(Stage(*std::move(series), base.series()));
      named_.resize(staged_.size(), NamesChannels(request.series(i++)));
    }
    return absl::OkStatus();
  }

  // Another write may have named the channels since this one began.
  absl::Status Rearrange(const core::ChannelNames& order, core::Job& job) {
    if (order_.empty() || order.empty() || order == order_) return absl::OkStatus();
    for (size_t i = 0; i < staged_.size(); ++i) {
      if (!named_[i]) continue;
      WK_RETURN_IF_ERROR(job.Poll());
      const core::Series& series = *staged_[i];
      WK_ASSIGN_OR_RETURN(const auto values,
                          core::ArrangeChannels(series.values.view(), order_, order,
                                                "series " + core::Quoted(series.id)));
      if (values.copy)
        staged_[i] = std::make_shared<core::Series>(core::Series{series, *values.copy});
    }
    return absl::OkStatus();
  }

  absl::Status FindChanges(const Version& base, v1::WriteSeriesResponse& response, core::Job& job) {
    core::Settings settings = base.settings();
    if (settings.length == 0) settings.length = longest_;
    size_t bytes = 0;
    response.set_unchanged(repeats_);
    for (core::SeriesPtr& series : staged_) {
      WK_RETURN_IF_ERROR(job.Poll());
      const int length = series->values.length();
      const int compared = settings.ComparedLength(length);
      if (compared != length) response.set_resampled(response.resampled() + 1);
      const core::SeriesPtr stored = base.series().Find(series->id);
      if (stored && (stored == series || core::SameContent(*stored, *series))) {
        response.set_unchanged(response.unchanged() + 1);
        continue;
      }
      if (stored && !replace_) return Conflict(*series);
      if (stored) response.set_replaced(response.replaced() + 1);
      added_points_ += length - (stored ? stored->values.length() : 0);
      bytes += core::Snapshot::MemoryBytesToAdd(*series, compared);
      changed_.push_back(std::move(series));
    }
    response.set_added(std::ssize(changed_) - response.replaced());
    // Only now is it known to what length a first write's series are resampled.
    return share_.Resize(bytes);
  }

  absl::Status ValidateChannels(const core::Series& series, const core::Settings& settings) const {
    const bool unsettled = settings.channels == 0 && !staged_.empty();
    const int channels = unsettled ? staged_.front()->values.channels : settings.channels;
    if (series.values.channels == channels) return absl::OkStatus();
    return core::ValidateShape({.length = settings.length, .channels = channels},
                               series.values.view(), "series " + core::Quoted(series.id));
  }

  absl::Status Stage(core::SeriesPtr series, const core::Snapshot& base) {
    const core::Settings& settings = base.settings();
    WK_RETURN_IF_ERROR(ValidateChannels(*series, settings));
    if (const auto earlier = by_id_.find(series->id); earlier != by_id_.end()) {
      ++repeats_;
      if (core::SameContent(*earlier->second, *series)) return absl::OkStatus();
      return absl::InvalidArgumentError(absl::StrCat(
          "series ", core::Quoted(series->id), " occurs twice in the write, with other content"));
    }
    const int length = series->values.length();
    longest_ = std::max(longest_, length);
    const core::SeriesPtr stored = base.Find(series->id);
    if (stored && core::SameContent(*stored, *series)) {
      series = stored;  // So that rerunning an import takes no memory.
    } else if (stored && !replace_) {
      return Conflict(*series);
    } else {
      call_.churned_bytes +=
          core::Snapshot::MemoryBytesToAdd(*series, settings.ComparedLength(length));
      WK_RETURN_IF_ERROR(share_.Resize(call_.churned_bytes));
    }
    by_id_.emplace(series->id, series.get());
    staged_.push_back(std::move(series));
    return absl::OkStatus();
  }

  Call& call_;
  const bool replace_;
  MemoryBudget::Share share_;
  std::vector<core::SeriesPtr> staged_;
  std::vector<bool> named_;   // Whether each of them came with channel names.
  core::ChannelNames order_;  // The order that those were put into.
  absl::flat_hash_map<std::string_view, const core::Series*> by_id_;
  int64_t repeats_ = 0;
  int longest_ = 0;
  std::vector<core::SeriesPtr> changed_;
  int64_t added_points_ = 0;
};

}  // namespace

absl::Status WriteSeries(Call& call, Reader<v1::WriteSeriesRequest> read,
                         v1::WriteSeriesResponse& response) {
  return Ingest<SeriesStaging>(call, read, response);
}

}  // namespace warpkin::server::handlers
