#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/measure/comparison.h"
#include "core/series/channel_names.h"
#include "core/series/prepare.h"
#include "core/series/retention.h"
#include "core/series/series.h"

namespace warpkin::core {

enum class Lengths : uint8_t { kResample, kNative };

// How a collection prepares and compares its series.
struct Settings {
  Comparison comparison;
  Normalize normalize = Normalize::kZ;
  Lengths lengths = Lengths::kResample;
  int length = 0;              // What kResample resamples to. 0 until the first write settles it.
  int channels = 0;            // 0 until the first write settles it.
  ChannelNames channel_names;  // Empty until a write names the channels.

  // Only a collection of recordings has these two. The incarnation tells it from others that had
  // its name, and stays over restarts.
  Retention retention;
  int64_t incarnation = 0;

  // The length at which a series of `given` points is compared.
  int ComparedLength(int given) const {
    return lengths == Lengths::kResample && length > 0 ? length : given;
  }

  void NameChannels(const ChannelNames& names) {
    channels = static_cast<int>(names.size());
    channel_names = names;
  }

  bool operator==(const Settings&) const = default;
};

// The comparison of `settings` with `choice` laid over it. INVALID_ARGUMENT names a parameter that
// is out of range, missing, or not taken by the measure.
absl::StatusOr<Comparison> Resolve(const Settings& settings, const ComparisonChoice& choice);

// Checks that `length` and `channels` are within the limits of a series, and that the names fit.
absl::Status ValidateSettings(const Settings& settings);

// Checks that valid `values` have the collection's channels. `subject` starts the message.
absl::Status ValidateShape(const Settings& settings, ValuesView values, std::string_view subject);

}  // namespace warpkin::core
