#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "server/db/write.h"

namespace warpkin::server::db {

// A valid series of a write.
struct IncomingSeries {
  core::SeriesPtr series;
  bool named = false;  // Whether it named its channels. They are then in the write's order.
};

// Each series that was sent counts in one of the first three.
struct SeriesCounts {
  int64_t added = 0;
  int64_t replaced = 0;
  int64_t unchanged = 0;
  int64_t resampled = 0;
};

// Adds or replaces series.
class SeriesWrite final : public Write {
 public:
  // Makes the series with this index. Several threads call it at once.
  using Make = absl::FunctionRef<absl::StatusOr<IncomingSeries>(size_t)>;

  SeriesWrite(Context& context, WriteTarget target)
      : Write(context, CollectionKind::kSeries, std::move(target)) {}

  // Call it for the first series that names its channels, before its batch is added.
  using Write::ChooseChannelOrder;

  using Write::PreferLength;

  // Unless the write replaces, a stored series with the same values then counts as unchanged,
  // whatever its label and tags.
  void KeepStoredLabels() { keeps_labels_ = !target().replace; }

  // Stages a batch of `count` series, refusing what cannot succeed.
  absl::Status Add(size_t count, Make make);

  // Known once Commit has returned OK.
  const SeriesCounts& counts() const { return counts_; }

 private:
  absl::Status Settle(NextVersion& next) override;
  absl::Status Build(NextVersion& next, core::Job& job) const override;
  Reach reach() const override { return {.series = staged_}; }
  absl::Status Record(Transaction& transaction) const override;
  WriteSize size() const override;

  bool IsUnchanged(const core::Series& stored, const core::Series& series) const;
  absl::Status ValidateChannels(const core::Series& series) const;
  absl::Status Stage(IncomingSeries incoming);
  absl::StatusOr<core::SeriesPtr> InLatestOrder(size_t index) const;
  absl::Status FindChanges(NextVersion& next, core::Job& job);

  std::vector<core::SeriesPtr> staged_;
  std::vector<bool> named_;  // Whether each of them named its channels.
  absl::flat_hash_map<std::string_view, const core::Series*> by_id_;
  bool keeps_labels_ = false;
  int longest_ = 0;
  int64_t repeats_ = 0;  // Of series that the write has sent before.

  // What Settle decides.
  std::vector<core::SeriesPtr> changed_;
  int64_t added_points_ = 0;
  SeriesCounts counts_;
};

// Transaction::PutSeries, which stops soon after an interruption.
absl::Status PutInSlices(std::string_view collection, std::vector<core::SeriesPtr> series,
                         const core::Interruption& interruption, Transaction& transaction);

}  // namespace warpkin::server::db
