#include "server/db/settings_change.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "common/status_macros.h"
#include "server/db/catalog.h"
#include "server/db/errors.h"
#include "server/db/items.h"
#include "server/db/view.h"

namespace warpkin::server::db {
namespace {

// The lengths of a collection's series as they were written, at one version. 0 if it has none.
struct LengthRange {
  int shortest = 0;
  int longest = 0;
  int64_t sequence = -1;
};

// Lists the series only if `wanted` is not what the collection has.
absl::StatusOr<LengthRange> SurveyLengths(Context& context, const std::string& name,
                                          core::Lengths wanted) {
  constexpr size_t kPageSize = 10'000;
  WK_ASSIGN_OR_RETURN(const View view, View::Open(context, name));
  LengthRange range;
  if (view.kind() != CollectionKind::kSeries || view.settings().lengths == wanted) return range;
  range.sequence = view.sequence();
  for (std::string after;;) {
    WK_ASSIGN_OR_RETURN(const auto items, ListItems(view, {}, after, kPageSize));
    for (const ItemInfo& item : items) {
      const auto length = static_cast<int>(item.length);
      range.shortest = range.shortest == 0 ? length : std::min(range.shortest, length);
      range.longest = std::max(range.longest, length);
    }
    if (items.size() < kPageSize) return range;
    after = items.back().metadata->id;
  }
}

// Changed, for a collection whose series have the lengths of `range`.
absl::StatusOr<core::Settings> ChangedFor(const Version& current, const LengthRange& range,
                                          SettingsChange change) {
  const bool switches = change.lengths && *change.lengths != current.settings().lengths;
  if (switches && change.lengths == core::Lengths::kResample && change.length == 0) {
    change.length = range.longest;
    // Without a length, each shard would settle its own for series that have come since.
    if (change.length == 0 && current.kind() == CollectionKind::kSeries &&
        range.sequence != current.sequence) {
      return absl::AbortedError("the collection has changed meanwhile; try again");
    }
  }
  WK_ASSIGN_OR_RETURN(core::Settings next, Changed(current.settings(), current.kind(), change));
  if (switches && next.lengths == core::Lengths::kNative) {
    WK_RETURN_IF_ERROR(
        core::ValidateLengths(next.comparison.measure, range.shortest, range.longest));
  }
  return next;
}

// About how much more memory the same content takes under `settings`.
size_t Growth(const Version& current, const core::Settings& settings) {
  CollectionHead head{.kind = current.kind(),
                      .settings = current.settings(),
                      .size = static_cast<int64_t>(current.size()),
                      .points = current.points};
  const int64_t before = head.EstimateBytes();
  head.settings = settings;
  return std::max<int64_t>(0, head.EstimateBytes() - before);
}

core::ParameterValues WithoutThoseThatNeedZ(const core::ParameterValues& values) {
  core::ParameterValues kept;
  for (const core::Measure measure : core::Measure::All()) {
    for (const core::Parameter& parameter : measure.parameters()) {
      const std::optional<double> value = values.Get(parameter.name);
      if (value && !parameter.default_needs_z) kept.Set(parameter.name, *value);
    }
  }
  return kept;
}

}  // namespace

absl::StatusOr<core::Settings> Overlaid(core::Settings settings, CollectionKind kind,
                                        const SettingsChange& change) {
  if (kind == CollectionKind::kRecordings && (change.lengths || change.length != 0)) {
    return absl::InvalidArgumentError(
        "recordings are never resampled: leave out lengths and length");
  }
  settings.lengths = change.lengths.value_or(settings.lengths);
  if (settings.lengths == core::Lengths::kNative) {
    if (change.length != 0) {
      return absl::InvalidArgumentError("native lengths are never resampled: leave out length");
    }
    settings.length = 0;
  } else if (change.length != 0) {
    settings.length = change.length;
  }
  WK_RETURN_IF_ERROR(core::ValidateSettings(settings));
  settings.normalize = change.normalize.value_or(settings.normalize);
  WK_ASSIGN_OR_RETURN(settings.comparison, core::Resolve(settings, change.comparison));
  return settings;
}

absl::StatusOr<core::Settings> Changed(core::Settings settings, CollectionKind kind,
                                       const SettingsChange& change) {
  const bool was_z = settings.normalize == core::Normalize::kZ;
  const bool will_be_z = change.normalize.value_or(settings.normalize) == core::Normalize::kZ;
  if (was_z != will_be_z) {
    settings.comparison.parameters = WithoutThoseThatNeedZ(settings.comparison.parameters);
  }
  return Overlaid(std::move(settings), kind, change);
}

absl::StatusOr<CollectionInfo> ChangeSettings(Context& context, const std::string& name,
                                              const SettingsChange& change) {
  LengthRange range;
  if (change.lengths) {
    WK_ASSIGN_OR_RETURN(range, SurveyLengths(context, name, *change.lengths));
  }
  WK_ASSIGN_OR_RETURN(const auto edit, context.catalog().BeginEdit(name, context.interruption()));
  if (!edit->current()) return NoSuchCollection(name);
  const Version& current = *edit->current();
  WK_ASSIGN_OR_RETURN(const core::Settings settings, ChangedFor(current, range, change));

  MemoryBudget& budget = context.catalog().budget();
  MemoryBudget::Share growth(budget, MemoryBudget::Use::kData);
  WK_RETURN_IF_ERROR(growth.Resize(Growth(current, settings)));
  // A second index stands beside the first until the change is visible.
  const size_t index_bytes =
      current.kind() == CollectionKind::kSeries ? current.MemoryBytes() / 2 : 0;
  WK_ASSIGN_OR_RETURN(const auto scratch, context.Scratch(index_bytes));
  context.WillFree(index_bytes);
  WK_ASSIGN_OR_RETURN(const Version next, context.Compute([&](core::Job& job) {
    return current.WithSettings(settings, budget.segment_bytes(), job);
  }));
  WK_ASSIGN_OR_RETURN(const auto collection, edit->Commit(next, {}));
  return collection->Describe();
}

}  // namespace warpkin::server::db
