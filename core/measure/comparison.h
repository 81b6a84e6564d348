#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/measure/parameter.h"
#include "core/measure/traits.h"
#include "core/measure/window.h"

namespace warpkin::core {

// One of the registered measures. A small value type; the default is DTW.
class Measure {
 public:
  Measure() = default;

  // Reads a name in any letter case. An unknown one is INVALID_ARGUMENT, listing the known.
  static absl::StatusOr<Measure> Parse(std::string_view name);
  static std::vector<Measure> All();

  std::string name() const;
  bool takes_window() const;  // False for the lock-step measures.
  std::span<const Parameter> parameters() const;

  // Null if the measure takes no such parameter.
  const Parameter* FindParameter(std::string_view name) const;
  const Parameter* FindParameter(ParameterRole role) const;

  const MeasureTraits& traits() const;

  // The position in the registry.
  int index() const { return index_; }

  bool operator==(const Measure&) const = default;

 private:
  explicit Measure(int index) : index_(index) {}

  int index_ = 0;
};

// The names of the parameters of all measures, each once.
std::span<const std::string_view> ParameterNames();

// A value, or none, for each of ParameterNames(). Copying allocates nothing.
class ParameterValues {
 public:
  std::optional<double> Get(std::string_view name) const;

  // Returns false, and changes nothing, if no measure has a parameter of this name.
  bool Set(std::string_view name, double value);

  bool operator==(const ParameterValues&) const = default;

 private:
  std::array<std::optional<double>, kMaxParameters> values_;
};

// A measure with its window and parameters. It may also hold values that only other measures take:
// a collection keeps them for when a query names such a measure.
struct Comparison {
  Measure measure;
  Window window = Window::Percent(5);
  ParameterValues parameters;

  // The value that is held, or else the default.
  double ValueOf(const Parameter& parameter) const;
  // The same for the measure's parameter in `role`, or 0 if it has none.
  double ValueOf(ParameterRole role) const;
  // The same for each of the measure's parameters, in the order of their declaration.
  std::array<double, kMaxParameters> ValuesInOrder() const;
  // What each step that is not diagonal adds, whatever the values.
  double StepPenalty() const {
    return ValueOf(ParameterRole::kStiffness) + ValueOf(ParameterRole::kPenalty);
  }

  bool operator==(const Comparison&) const = default;
};

// The parts of a comparison that a request names.
struct ComparisonChoice {
  std::optional<Measure> measure;
  std::optional<Window> window;
  ParameterValues parameters;
};

// Whether two comparisons differ at most in what their measure ignores.
bool Equivalent(const Comparison& a, const Comparison& b);

// INVALID_ARGUMENT if the measure is lock-step and the lengths differ.
absl::Status ValidateLengths(const Measure& measure, int a, int b);

}  // namespace warpkin::core
