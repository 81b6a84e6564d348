#include "core/index/settings.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/status_macros.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

absl::Status NotTaken(const Measure& measure, std::string_view what) {
  return absl::InvalidArgumentError(
      absl::StrCat("the measure ", measure.name(), " takes no ", std::string(what)));
}

absl::Status Missing(const Measure& measure, const Parameter& parameter) {
  const std::string name(parameter.name);
  const char* article = absl::StrContains("aeiou", name.front()) ? "an " : "a ";
  return absl::InvalidArgumentError(
      absl::StrCat("the measure ", measure.name(), " needs ", article, name,
                   ", in the units of the values, unless series are z-normalised"));
}

absl::Status ValidateValue(const Parameter& parameter, double value) {
  if (value >= parameter.min && value <= parameter.max) return absl::OkStatus();
  const std::string range = absl::StrCat(parameter.min, " to ", parameter.max);
  return absl::InvalidArgumentError(absl::StrCat(std::string(parameter.name), " is ", value,
                                                 "; it must be from ",
                                                 absl::StrReplaceAll(range, {{"e+", "e"}})));
}

}  // namespace

absl::StatusOr<Comparison> Resolve(const Settings& settings, const ComparisonChoice& choice) {
  Comparison result = settings.comparison;
  if (choice.measure) result.measure = *choice.measure;
  const Measure measure = result.measure;

  if (choice.window) {
    if (!measure.takes_window()) return NotTaken(measure, "window");
    result.window = *choice.window;
  }
  for (const std::string_view name : ParameterNames()) {
    const std::optional<double> chosen = choice.parameters.Get(name);
    if (!chosen) continue;
    if (measure.FindParameter(name) == nullptr) return NotTaken(measure, name);
    result.parameters.Set(name, *chosen);
  }

  for (const Parameter& parameter : measure.parameters()) {
    const bool has_default = !parameter.default_needs_z || settings.normalize == Normalize::kZ;
    if (!has_default && !result.parameters.Get(parameter.name)) return Missing(measure, parameter);
    const double value = result.ValueOf(parameter);
    WK_RETURN_IF_ERROR(ValidateValue(parameter, value));
    // A stored collection then keeps its value if a later release changes the default.
    result.parameters.Set(parameter.name, value);
  }
  return result;
}

absl::Status ValidateSettings(const Settings& settings) {
  if (settings.length < 0 || settings.length > kMaxLength) {
    return absl::InvalidArgumentError(
        absl::StrCat("length is ", settings.length, "; it must be from 1 to ", kMaxLength));
  }
  if (settings.channels < 0 || settings.channels > kMaxChannels) {
    return absl::InvalidArgumentError(
        absl::StrCat("channels is ", settings.channels, "; it must be from 1 to ", kMaxChannels));
  }
  if (static_cast<size_t>(settings.length) * settings.channels > kMaxValues) {
    return absl::InvalidArgumentError(absl::StrCat(settings.channels, " channels of length ",
                                                   settings.length, " exceed the limit of ",
                                                   kMaxValues, " values a series"));
  }
  WK_RETURN_IF_ERROR(ValidateRetention(settings.retention));
  return ValidateChannelNames(settings.channel_names, settings.channels, "the collection");
}

absl::Status ValidateShape(const Settings& settings, ValuesView values, std::string_view subject) {
  if (settings.channels == 0) {
    Settings settled = settings;
    settled.channels = values.channels;
    return ValidateSettings(settled);
  }
  if (values.channels == settings.channels) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(std::string(subject), " has ", values.channels,
                                                 values.channels == 1 ? " channel" : " channels",
                                                 ", but the collection has ", settings.channels));
}

}  // namespace warpkin::core
