#pragma once

#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "core/index/settings.h"

// The settings that are worth trying on some series. They follow from what each measure declares
// and from the size of the values.
namespace warpkin::core {

// Every measure, the lock-step ones first.
std::vector<Measure> LockStepFirst();

// `measure` with those of `parameters` that it takes.
ComparisonChoice ChoiceFor(Measure measure, const ComparisonChoice& parameters);

// How large the values of some series are, and whether they differ in that.
struct Scale {
  // There must be a series.
  static absl::StatusOr<Scale> Of(std::span<const SeriesPtr> series, Job& job);

  // `first`, and then each other one that makes a difference to these series.
  std::vector<Normalize> Normalizations(Normalize first) const;

  // The parameter's default, in the units of the prepared values.
  double StartFor(Measure measure, const Parameter& parameter, Normalize normalize) const;

  // Round values of a parameter, over the range in which it changes the distances.
  std::vector<double> ValuesFor(Measure measure, const Parameter& parameter,
                                Normalize normalize) const;

  int channels = 1;
  double level = 0;        // The median of the channels' means.
  double deviation = 1;    // The median of their standard deviations, of those that are not flat.
  bool same_level = true;  // Whether each channel has about one mean in all series.
  bool same_deviation = true;  // Whether all channels of all series vary about as much.
};

}  // namespace warpkin::core
