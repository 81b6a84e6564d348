#include "core/index/settings.h"

#include "absl/strings/str_cat.h"
#include "core/series/validate.h"

namespace warpkin::core {
namespace {

constexpr double kEpsilonUnderZ = 0.25;

absl::Status NotTaken(const Measure& measure, const char* parameter) {
  return absl::InvalidArgumentError(
      absl::StrCat("the measure ", measure.name(), " takes no ", parameter));
}

}  // namespace

absl::StatusOr<Comparison> Resolve(const Settings& settings, const ComparisonChoice& choice) {
  Comparison result = settings.comparison;
  const Measure measure = result.measure = choice.measure.value_or(result.measure);
  if (choice.window && !measure.takes_window()) return NotTaken(measure, "window");
  if (choice.epsilon && !measure.takes_epsilon()) return NotTaken(measure, "epsilon");
  if (choice.gap && !measure.takes_gap()) return NotTaken(measure, "gap");
  result.window = choice.window.value_or(result.window);
  result.gap = choice.gap.value_or(result.gap);
  if (choice.epsilon) result.epsilon = choice.epsilon;

  if (measure.takes_epsilon() && !result.epsilon) {
    if (settings.normalize != Normalize::kZ) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the measure ", measure.name(),
          " needs an epsilon, in the units of the values, unless series are z-normalised"));
    }
    result.epsilon = kEpsilonUnderZ;
  }
  if (result.epsilon && (*result.epsilon < 0 || !InRange(*result.epsilon))) {
    return absl::InvalidArgumentError(
        absl::StrCat("epsilon is ", *result.epsilon, "; it must be from 0 to 1e100"));
  }
  if (!InRange(result.gap)) {
    return absl::InvalidArgumentError(
        absl::StrCat("gap is ", result.gap, "; it must be from -1e100 to 1e100"));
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
