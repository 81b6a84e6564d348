#include "core/mining/barycenter.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "common/status_macros.h"
#include "core/base/slices.h"
#include "core/pairwise/align.h"
#include "core/pairwise/pairs.h"

namespace warpkin::core {
namespace {

constexpr size_t kPathsAtOnce = 32;

Values Prepared(const Settings& settings, ValuesView values) {
  return Prepare(values, settings.ComparedLength(values.length()), settings.normalize);
}

}  // namespace

absl::StatusOr<Values> Medoid(const Settings& settings, std::span<const ValuesView> members,
                              Job& job) {
  WK_ASSIGN_OR_RETURN(const DistanceColumns columns,
                      DistanceColumns::Create(settings, settings.comparison, members, job));
  WK_ASSIGN_OR_RETURN(const std::vector<double> distances, columns.Matrix(members, job));
  std::vector<double> sums(members.size());
  for (size_t i = 0; i < distances.size(); ++i) sums[i / members.size()] += distances[i];
  return Prepared(settings, members[std::ranges::min_element(sums) - sums.begin()]);
}

absl::Status RefineBarycenter(const Settings& settings, std::span<const ValuesView> members,
                              Values& average, Job& job) {
  const auto length = static_cast<size_t>(average.length());
  // Of deviations from the average, so that the mean of equal values is exact.
  std::vector<double> sums(average.data.size());
  std::vector<double> counts(length);
  const auto add = [&](ValuesView member, const std::vector<PointPair>& path) {
    const Values prepared = Prepared(settings, member);
    for (const PointPair pair : path) ++counts[pair.a];
    for (int channel = 0; channel < average.channels; ++channel) {
      const std::span<const double> values = prepared.view().channel(channel);
      for (const PointPair pair : path) {
        const size_t place = channel * length + pair.a;
        sums[place] += values[pair.b] - average.data[place];
      }
    }
  };
  // Paths are found side by side, and added in order.
  const auto align = [&](std::span<const ValuesView> some) -> absl::Status {
    std::vector<std::vector<PointPair>> paths(some.size());
    WK_RETURN_IF_ERROR(job.ParallelFor(some.size(), [&](size_t i, Job& worker) -> absl::Status {
      WK_ASSIGN_OR_RETURN(paths[i],
                          Align(settings, settings.comparison, average.view(), some[i], worker));
      return absl::OkStatus();
    }));
    for (size_t i = 0; i < some.size(); ++i) {
      WK_RETURN_IF_ERROR(job.Poll());
      add(some[i], paths[i]);
    }
    return absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(ForEachSlice(members, kPathsAtOnce, align));
  for (size_t i = 0; i < sums.size(); ++i) {
    if (counts[i % length] > 0) average.data[i] += sums[i] / counts[i % length];
  }
  return absl::OkStatus();
}

}  // namespace warpkin::core
