#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "warpkin/collection.h"
#include "warpkin/evaluation.h"
#include "warpkin/settings.h"

// Settings and replies in words, for the terminal and for the titles of pictures.
namespace warpkin {

// In the order of each enum's values.
inline constexpr std::array kNormalizeNames = {"z", "center", "none"};
inline constexpr std::array kLengthsNames = {"resample", "native"};
inline constexpr std::array kSnnKindNames = {"inv", "acos", "ln", "jaccard"};
inline constexpr std::array kCollectionKindNames = {"series", "recordings"};

template <typename Names, typename Enum>
std::string_view NameOf(const Names& names, Enum value) {
  return names[static_cast<size_t>(value)];
}

// Such as "dtw, window 5%".
std::string Describe(const Comparison& comparison);
// Such as "dtw, window 5%, normalize z, length 128".
std::string Describe(const Settings& settings, const std::optional<Snn>& snn = std::nullopt);
// Such as "s 50 over dtw, window 5%; 1.2 MB".
std::string Describe(const Graph& graph);
// Such as "3 recordings".
std::string Contents(const Collection& collection);
// Such as "200 labelled series in 2 classes".
std::string Describe(const Trial& trial);

}  // namespace warpkin
