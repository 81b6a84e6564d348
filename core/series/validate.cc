#include "core/series/validate.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

namespace warpkin::core {
namespace {

template <class... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// What is wrong with the values, or nothing.
std::string ValuesFault(ValuesView values) {
  if (values.channels < 1 || values.channels > kMaxChannels) {
    return absl::StrCat("has ", values.channels, " channels; it needs 1 to ", kMaxChannels);
  }
  const size_t size = values.data.size();
  if (size == 0) return "has no values";
  if (size % values.channels != 0) {
    return absl::StrCat("has ", size, " values, which do not divide into ", values.channels,
                        " channels");
  }
  if (size / values.channels > kMaxLength) {
    return absl::StrCat("has ", size / values.channels, " points; the limit is ", kMaxLength);
  }
  if (size > kMaxValues) {
    return absl::StrCat("has ", size, " values over all channels; the limit is ", kMaxValues);
  }
  const auto bad = std::ranges::find_if_not(values.data, InRange);
  if (bad == values.data.end()) return "";
  const auto at = bad - values.data.begin();
  return OutOfRange(*bad, at % values.length(), static_cast<int>(at / values.length()),
                    values.channels);
}

// What is wrong with a label or tags, or nothing.
std::string MetadataFault(const Metadata& metadata) {
  if (metadata.label.size() > kMaxIdBytes) {
    return absl::StrCat("has a label of ", metadata.label.size(), " bytes; the limit is ",
                        kMaxIdBytes);
  }
  if (metadata.tags.size() > kMaxTags) {
    return absl::StrCat("has ", metadata.tags.size(), " tags; the limit is ", kMaxTags);
  }
  const std::string* previous = nullptr;
  for (const auto& [key, value] : metadata.tags) {
    if (key.empty() || key.size() > kMaxIdBytes) {
      return absl::StrCat("has a tag name of ", key.size(), " bytes; it needs 1 to ", kMaxIdBytes);
    }
    if (previous != nullptr && *previous >= key) {
      return absl::StrCat("has the tag ", Quoted(key), " twice or out of order");
    }
    previous = &key;
    const auto* text = std::get_if<std::string>(&value);
    if (text != nullptr && text->size() > kMaxTagBytes) {
      return absl::StrCat("has ", text->size(), " bytes in the tag ", Quoted(key),
                          "; the limit is ", kMaxTagBytes);
    }
    if (const auto* real = std::get_if<double>(&value); real != nullptr && !std::isfinite(*real)) {
      return absl::StrCat("has a number that is not finite in the tag ", Quoted(key));
    }
  }
  return "";
}

}  // namespace

std::string OutOfRange(double value, int64_t position, int channel, int channels) {
  std::string what = absl::StrCat(value, ", beyond the limit of 1e100,");
  if (std::isnan(value)) what = "NaN";
  if (std::isinf(value)) what = "infinity";
  return absl::StrCat("has ", what, " at position ", position,
                      channels > 1 ? absl::StrCat(" of channel ", channel) : "");
}

absl::Status ValidateValues(ValuesView values, std::string_view subject) {
  const std::string fault = ValuesFault(values);
  return fault.empty() ? absl::OkStatus() : Invalid(std::string(subject), " ", fault);
}

absl::Status ValidateMetadata(const Metadata& metadata) {
  if (metadata.id.empty()) return Invalid("a series has no id");
  if (metadata.id.size() > kMaxIdBytes) {
    return Invalid("the id ", Quoted(metadata.id), " has ", metadata.id.size(),
                   " bytes; the limit is ", kMaxIdBytes);
  }
  const std::string fault = MetadataFault(metadata);
  return fault.empty() ? absl::OkStatus() : Invalid("series ", Quoted(metadata.id), " ", fault);
}

absl::Status ValidateSeries(const Series& series) {
  WK_RETURN_IF_ERROR(ValidateMetadata(series));
  const std::string fault = ValuesFault(series.values.view());
  return fault.empty() ? absl::OkStatus() : Invalid("series ", Quoted(series.id), " ", fault);
}

std::string Quoted(std::string_view text) {
  constexpr size_t kShownBytes = 100;
  size_t shown = std::min(text.size(), kShownBytes);
  const auto continues_character = [&](size_t at) {
    return at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80U;
  };
  while (shown > 0 && continues_character(shown)) --shown;
  return absl::StrCat("\"", absl::Utf8SafeCHexEscape({text.data(), shown}),
                      shown < text.size() ? "...\"" : "\"");
}

}  // namespace warpkin::core
