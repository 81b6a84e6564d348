#include "core/measure/comparison.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/measure/scalar_rules.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

constexpr auto kRegistry =
    std::apply([](auto... rule) { return std::array{rule.kTraits...}; }, scalar::Rules());

struct DistinctNames {
  std::array<std::string_view, kMaxParameters> names;
  size_t count = 0;

  // The position of `name`, or `count` if it is not there.
  constexpr size_t Find(std::string_view name) const {
    return std::find(names.begin(), names.begin() + count, name) - names.begin();
  }
};

// This stops compiling when the registry outgrows kMaxParameters.
constexpr DistinctNames kParameterNames = [] {
  DistinctNames distinct;
  for (const MeasureTraits& traits : kRegistry) {
    for (const Parameter& parameter : traits.parameters) {
      if (distinct.Find(parameter.name) < distinct.count) continue;
      distinct.names.at(distinct.count) = parameter.name;
      ++distinct.count;
    }
  }
  return distinct;
}();

}  // namespace

absl::StatusOr<Measure> Measure::Parse(std::string_view name) {
  std::string known;
  for (const Measure measure : All()) {
    if (absl::EqualsIgnoreCase({name.data(), name.size()}, measure.name())) return measure;
    absl::StrAppend(&known, known.empty() ? "" : ", ", measure.name());
  }
  return absl::InvalidArgumentError(
      absl::StrCat("there is no measure ", Quoted(name), "; choose one of ", known));
}

std::vector<Measure> Measure::All() {
  std::vector<Measure> all(kRegistry.size());
  for (size_t i = 0; i < all.size(); ++i) all[i] = Measure(static_cast<int>(i));
  return all;
}

const MeasureTraits& Measure::traits() const { return kRegistry[index_]; }
std::string Measure::name() const { return traits().name; }
bool Measure::takes_window() const { return !traits().lock_step; }
std::span<const Parameter> Measure::parameters() const { return traits().parameters; }

const Parameter* Measure::FindParameter(std::string_view name) const {
  const auto found = std::ranges::find(parameters(), name, &Parameter::name);
  return found == parameters().end() ? nullptr : &*found;
}

const Parameter* Measure::FindParameter(ParameterRole role) const {
  const auto found = std::ranges::find(parameters(), role, &Parameter::role);
  return found == parameters().end() ? nullptr : &*found;
}

std::span<const std::string_view> ParameterNames() {
  return std::span(kParameterNames.names).first(kParameterNames.count);
}

std::optional<double> ParameterValues::Get(std::string_view name) const {
  const size_t position = kParameterNames.Find(name);
  return position < kParameterNames.count ? values_[position] : std::nullopt;
}

bool ParameterValues::Set(std::string_view name, double value) {
  const size_t position = kParameterNames.Find(name);
  if (position == kParameterNames.count) return false;
  values_[position] = value;
  return true;
}

double Comparison::ValueOf(const Parameter& parameter) const {
  return parameters.Get(parameter.name).value_or(parameter.default_value);
}

double Comparison::ValueOf(ParameterRole role) const {
  const Parameter* parameter = measure.FindParameter(role);
  return parameter == nullptr ? 0 : ValueOf(*parameter);
}

std::array<double, kMaxParameters> Comparison::ValuesInOrder() const {
  std::array<double, kMaxParameters> values{};
  std::ranges::transform(measure.parameters(), values.begin(),
                         [this](const Parameter& parameter) { return ValueOf(parameter); });
  return values;
}

bool Equivalent(const Comparison& a, const Comparison& b) {
  if (a.measure != b.measure) return false;
  if (a.measure.takes_window() && a.window != b.window) return false;
  return a.ValuesInOrder() == b.ValuesInOrder();
}

absl::Status ValidateLengths(const Measure& measure, int a, int b) {
  if (a == b || measure.takes_window()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(measure.name(), " compares point by point and cannot take lengths of ", a,
                   " and ", b, "; use a measure that warps, or a collection that resamples"));
}

}  // namespace warpkin::core
