#include "server/store/fields.h"

#include <cstring>
#include <utility>

namespace warpkin::server {
namespace {

constexpr std::string_view kNumberTag = "n";
constexpr std::string_view kIntegerTag = "i";
constexpr std::string_view kTextTag = "t";

void AppendSized(std::string_view field, std::string& bytes) {
  const auto size = static_cast<uint32_t>(field.size());
  bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(field);
}

std::optional<std::string_view> TakeSized(std::string_view& bytes) {
  uint32_t size = 0;
  if (bytes.size() < sizeof size) return std::nullopt;
  std::memcpy(&size, bytes.data(), sizeof size);
  const std::string_view field = bytes.substr(sizeof size, size);
  if (field.size() != size) return std::nullopt;
  bytes.remove_prefix(sizeof size + size);
  return field;
}

template <typename Number>
std::string_view RawBytes(const Number& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

template <typename Number>
std::optional<core::TagValue> NumberIn(std::string_view bytes) {
  Number number = 0;
  if (bytes.size() != sizeof number) return std::nullopt;
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

std::optional<core::TagValue> DecodeTagValue(std::string_view type, std::string_view bytes) {
  if (type == kNumberTag) return NumberIn<double>(bytes);
  if (type == kIntegerTag) return NumberIn<int64_t>(bytes);
  if (type == kTextTag) return std::string(bytes);
  return std::nullopt;
}

}  // namespace

std::string EncodeNames(const core::ChannelNames& names) {
  std::string bytes;
  for (const std::string& name : names) AppendSized(name, bytes);
  return bytes;
}

core::ChannelNames DecodeNames(std::string_view bytes) {
  core::ChannelNames names;
  while (const auto name = TakeSized(bytes)) names.emplace_back(*name);
  return names;
}

Blob EncodeNumbers(std::span<const double> numbers) {
  return {{reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()}};
}

void AppendNumbers(std::string_view bytes, std::vector<double>& numbers) {
  const size_t count = bytes.size() / sizeof(double);
  if (count == 0) return;
  numbers.resize(numbers.size() + count);
  std::memcpy(&numbers[numbers.size() - count], bytes.data(), count * sizeof(double));
}

std::string EncodeTags(const core::Tags& tags) {
  std::string bytes;
  for (const auto& [key, value] : tags) {
    AppendSized(key, bytes);
    if (const auto* number = std::get_if<double>(&value)) {
      AppendSized(kNumberTag, bytes);
      AppendSized(RawBytes(*number), bytes);
    } else if (const auto* integer = std::get_if<int64_t>(&value)) {
      AppendSized(kIntegerTag, bytes);
      AppendSized(RawBytes(*integer), bytes);
    } else {
      AppendSized(kTextTag, bytes);
      AppendSized(std::get<std::string>(value), bytes);
    }
  }
  return bytes;
}

std::string EncodeParameters(const core::Comparison& comparison) {
  core::Tags parameters;
  for (const std::string_view name : core::ParameterNames()) {
    const std::optional<double> value = comparison.parameters.Get(name);
    if (value) parameters.emplace_back(name, *value);
  }
  return EncodeTags(parameters);
}

std::optional<core::Comparison> DecodeComparison(std::string_view measure_name,
                                                 std::string_view window_text,
                                                 std::string_view parameter_bytes) {
  const auto measure = core::Measure::Parse(measure_name);
  const auto window = core::Window::Parse(window_text);
  const auto parameters = DecodeTags(parameter_bytes);
  if (!measure.ok() || !window.ok() || !parameters) return std::nullopt;
  core::Comparison comparison{*measure, *window};
  for (const auto& [name, value] : *parameters) {
    const auto* number = std::get_if<double>(&value);
    if (number == nullptr || !comparison.parameters.Set(name, *number)) return std::nullopt;
  }
  return comparison;
}

std::string EncodeRetention(const core::Retention& retention) {
  core::Tags limits;
  if (retention.points > 0) limits.emplace_back("points", retention.points);
  if (retention.time > 0)
    limits.emplace_back(retention.seconds ? "seconds" : "time", retention.time);
  return EncodeTags(limits);
}

std::optional<core::Retention> DecodeRetention(std::string_view bytes) {
  const std::optional<core::Tags> limits = DecodeTags(bytes);
  if (!limits) return std::nullopt;
  core::Retention retention;
  for (const auto& [name, value] : *limits) {
    const auto* points = std::get_if<int64_t>(&value);
    const auto* time = std::get_if<double>(&value);
    if (name == "points" && points != nullptr) {
      retention.points = *points;
    } else if ((name == "time" || name == "seconds") && time != nullptr) {
      retention.time = *time;
      retention.seconds = name == "seconds";
    } else {
      return std::nullopt;
    }
  }
  return retention;
}

std::optional<core::Tags> DecodeTags(std::string_view bytes) {
  core::Tags tags;
  while (!bytes.empty()) {
    const auto key = TakeSized(bytes);
    const auto type = TakeSized(bytes);
    const auto content = TakeSized(bytes);
    if (!key || !type || !content) return std::nullopt;
    std::optional<core::TagValue> value = DecodeTagValue(*type, *content);
    if (!value) return std::nullopt;
    tags.emplace_back(*key, *std::move(value));
  }
  return tags;
}

}  // namespace warpkin::server
