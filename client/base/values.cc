#include "client/base/values.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "client/base/text.h"
#include "fmt/core.h"

namespace warpkin {
namespace {

// A whole number as an integer, which is printed with all its digits.
TagValue WithAllDigits(const TagValue& value) {
  const auto* real = std::get_if<double>(&value);
  const bool whole = real != nullptr && *real == std::trunc(*real) && std::abs(*real) < 0x1p63;
  // Zero stays as it is, to keep its sign.
  return whole && *real != 0 ? TagValue(static_cast<int64_t>(*real)) : value;
}

}  // namespace

std::span<const double> ChannelAs(const Values& values, const std::vector<std::string>& names,
                                  int index) {
  const std::vector<std::string>& own = values.channel_names;
  if (names.empty() || own.size() != names.size()) return values.channel(index);
  auto found = std::ranges::find(own, names[index]);
  if (found == own.end()) {
    found = std::ranges::find_if(
        own, [&](const std::string& name) { return absl::EqualsIgnoreCase(name, names[index]); });
  }
  return values.channel(found == own.end() ? index : static_cast<int>(found - own.begin()));
}

std::string ChannelTitle(const Values& values, int index) {
  if (index < std::ssize(values.channel_names)) return values.channel_names[index];
  return values.channels == 1 ? "" : fmt::format("Channel {} of {}", index + 1, values.channels);
}

void WriteValues(Json& json, const Values& values) {
  if (values.channels == 1) {
    json.Field("values", values.data);
    return;
  }
  json.Array("values");
  for (int channel = 0; channel < values.channels; ++channel) json.Value(values.channel(channel));
  json.EndArray();
}

std::string Describe(const Tags& tags) {
  std::string text;
  for (const auto& [key, value] : tags) {
    const auto spell = [](const auto& item) { return fmt::format("{}", item); };
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", key,
                        std::visit(spell, WithAllDigits(value)));
  }
  return Printable(text);
}

void WriteTags(Json& json, const Tags& tags) {
  json.Object("tags");
  for (const auto& [key, value] : tags) json.Entry(key, WithAllDigits(value));
  json.EndObject();
}

}  // namespace warpkin
