#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warpkin/series.h"

namespace warpkin {

// A measure with its parameters. In a request, what is left empty takes the collection's value.
// In a reply, only what the measure takes is set.
struct Comparison {
  std::string measure;  // A name from Client::ListMeasures, such as "dtw".
  std::string window;   // A radius in samples ("12"), a percentage ("5%"), or "full".
  // The parameters. Each has a line in kParameterFields.
  std::optional<double> epsilon;
  std::optional<double> gap;
  std::optional<double> penalty;
  std::optional<double> stiffness;
  // In a reply, the rest in words, such as "dtw, window 5%". Requests and == ignore it.
  std::string description;

  bool operator==(const Comparison& other) const;
};

// A member of Comparison that holds a parameter.
struct ParameterField {
  std::string_view name;  // Also that of the API's field, the flag and the JSON field.
  std::optional<double> Comparison::* member;
  std::string_view help;
};

inline constexpr auto kParameterFields = std::to_array<ParameterField>({
    {"epsilon", &Comparison::epsilon, "For edr and lcss: the largest difference that matches"},
    {"gap", &Comparison::gap, "For erp: what a skipped point is measured against"},
    {"penalty", &Comparison::penalty, "For adtw, msm and twe: what a step in one series adds"},
    {"stiffness", &Comparison::stiffness, "For twe: the cost of each sample of shift in time"},
});

// A measure as the server describes it.
struct MeasureInfo {
  struct Parameter {
    std::string name;
    std::string description;
    double default_value = 0;
    bool default_needs_z = false;  // Under another Normalize, a value is then required.
    double min = 0;                // Both ends are inclusive.
    double max = 0;
  };

  std::string name;
  std::string description;
  bool takes_window = false;
  std::vector<Parameter> parameters;
};

enum class Normalize : uint8_t { kZ, kCenter, kNone };
enum class Lengths : uint8_t { kResample, kNative };

// How much of each recording a collection keeps. 0 means no limit; of two, the stricter holds.
struct Retention {
  int64_t points = 0;  // The last so many.
  double time = 0;  // Those at most this long before its own last point, in the unit of its times.
  double seconds = 0;  // In place of `time`: a duration, for recordings with Clock::kUtc.

  bool operator==(const Retention&) const = default;
};

// How a collection prepares and compares. Each reply holds the settings that produced it.
struct Settings {
  Comparison comparison;               // Default: dtw at 5%.
  std::optional<Normalize> normalize;  // Default kZ.
  std::optional<Lengths> lengths;      // Default kResample. Not for recordings.
  int length = 0;                      // Default: the longest series of the first write.
  int channels = 0;                    // Default: those of the first write.
  // One for each of several channels. Default: those of the first write that names its channels.
  std::vector<std::string> channel_names;
  // In a reply, the rest and the reply's `snn` in words, such as "dtw, window 5%, normalize z,
  // length 128". Requests and == ignore it.
  std::string description;
  std::optional<Retention> retention;  // For recordings. Default: everything is kept.

  bool operator==(const Settings& other) const;
};

enum class SnnKind : uint8_t { kInv, kAcos, kLn, kJaccard };

// Asks for shared-nearest-neighbour distances, from neighbour lists of `s` series.
struct Snn {
  int s = 0;
  SnnKind kind = SnnKind::kInv;

  bool operator==(const Snn&) const = default;
};

// All stages, the classic LB_Keogh scan, or brute force. The answer is the same under each.
enum class Pruning : uint8_t { kCascade, kKeoghOnly, kNone };

// What searching took. `candidates` is `completed` plus every stage's `pruned`.
struct Report {
  struct Stage {
    std::string name;
    uint64_t pruned = 0;
  };

  uint64_t candidates = 0;
  std::vector<Stage> stages;
  uint64_t completed = 0;
  uint64_t cells_computed = 0;
  uint64_t cells_full = 0;
  double seconds = 0;  // Server time.

  Report& operator+=(const Report& other);
};

// How far long work has come, in units of its own.
struct Progress {
  std::string phase;
  uint64_t done = 0;
  uint64_t total = 0;
};

// May be empty wherever a call takes one.
using ProgressSink = Sink<Progress>;

}  // namespace warpkin
