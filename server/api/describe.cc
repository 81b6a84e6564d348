#include "server/api/describe.h"

#include <cmath>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "fmt/core.h"
#include "server/api/decode.h"
#include "server/api/encode.h"

namespace warpkin::server {
namespace {

// What clients call an enum's value: "z" for NORMALIZE_Z. Its prefix is that of the zero value.
template <class Wire>
std::string WordFor(Wire value) {
  const auto& values = *google::protobuf::GetEnumDescriptor<Wire>();
  const size_t prefix = values.FindValueByNumber(0)->name().rfind("UNSPECIFIED");
  return absl::AsciiStrToLower(values.FindValueByNumber(value)->name().substr(prefix));
}

// Such as "1,200", for a count below a million.
std::string WithComma(int count) {
  return count < 1'000 ? absl::StrCat(count)
                       : fmt::format("{},{:03}", count / 1'000, count % 1'000);
}

// In the largest unit that divides it, such as "36h".
std::string DescribeDuration(double seconds) {
  for (const auto& [unit, size] :
       {std::pair<std::string_view, int>("d", 86'400), {"h", 3'600}, {"min", 60}}) {
    if (std::fmod(seconds, size) == 0) return fmt::format("{}{}", seconds / size, unit);
  }
  return fmt::format("{}s", seconds);
}

std::string DescribeRetention(const core::Retention& retention) {
  if (retention == core::Retention()) return "no retention";
  const std::string points =
      fmt::format("{} point{}", retention.points, retention.points == 1 ? "" : "s");
  if (retention.time == 0) return "retention " + points;
  const std::string time = retention.seconds ? DescribeDuration(retention.time)
                                             : fmt::format("{} in time", retention.time);
  return "retention " + time + (retention.points == 0 ? "" : " and at most " + points);
}

}  // namespace

std::string Describe(const core::Comparison& comparison) {
  const core::Measure measure = comparison.measure;
  std::string text = measure.name();
  if (measure.takes_window()) absl::StrAppend(&text, ", window ", comparison.window.ToString());
  for (const core::Parameter& parameter : measure.parameters()) {
    // Unlike StrAppend, this keeps every digit.
    text += fmt::format(", {} {}", parameter.name, comparison.ValueOf(parameter));
  }
  return text;
}

std::string Describe(const v1::Settings& settings) {
  std::string text = absl::StrCat(settings.comparison().description(), ", normalize ",
                                  WordFor(settings.normalize()));
  if (settings.lengths() == v1::LENGTHS_NATIVE) text += ", native lengths";
  if (settings.length() > 0) absl::StrAppend(&text, ", length ", settings.length());
  if (settings.channels() > 1)
    absl::StrAppend(&text, ", ", WithComma(settings.channels()), " channels");
  if (settings.has_retention()) {
    text +=
        ", " + DescribeRetention(DecodeRetention(settings.retention()).value_or(core::Retention()));
  }
  return text;
}

std::string Describe(const v1::Snn& snn, const v1::Settings& settings) {
  return absl::StrCat("snn ", snn.s(), " (", WordFor(snn.kind()), ") over ", Describe(settings));
}

std::string DescribeDifference(const core::Settings& settings, const core::Settings& other) {
  if (settings.normalize != other.normalize) {
    return "normalize " + WordFor(EncodeEnum<v1::Normalize>(settings.normalize));
  }
  if (settings.lengths != other.lengths) {
    return "lengths " + WordFor(EncodeEnum<v1::Lengths>(settings.lengths));
  }
  if (settings.length != other.length) return absl::StrCat("length ", settings.length);
  if (settings.channels != other.channels) return absl::StrCat("channels ", settings.channels);
  if (!core::SameChannels(settings.channel_names, other.channel_names)) {
    return absl::StrCat("the channels (", core::ListNames(settings.channel_names), ")");
  }
  if (settings.retention != other.retention) return DescribeRetention(settings.retention);
  if (core::Equivalent(settings.comparison, other.comparison)) return "";
  return "measure " + Describe(settings.comparison);
}

}  // namespace warpkin::server
