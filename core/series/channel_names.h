#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/series/series.h"

namespace warpkin::core {

// One for each of several channels, or none.
using ChannelNames = std::vector<std::string>;

// Of all names together, so that they fit a message beside the largest series.
inline constexpr size_t kMaxChannelNamesBytes = size_t{64} << 10;

// Values that are borrowed, or owned if they had to be copied.
struct ArrangedValues {
  ValuesView view;
  std::shared_ptr<const Values> copy;
};

// Checks that `names` can name `channels` channels. `subject` starts the message.
absl::Status ValidateChannelNames(const ChannelNames& names, int channels,
                                  std::string_view subject);

// Whether both name the same channels in the same order, whatever the letter case.
bool SameChannels(const ChannelNames& a, const ChannelNames& b);

// Puts `values`, whose channels are called `given`, into the order of the valid names `wanted`.
// A name matches itself, or else the only one that differs in ASCII letter case alone. Other names
// are INVALID_ARGUMENT. Unless both lists hold names, the channels stay as they are.
absl::StatusOr<ArrangedValues> ArrangeChannels(ValuesView values, const ChannelNames& given,
                                               const ChannelNames& wanted,
                                               std::string_view subject);

// For a message, as in `"x", "y" and 30 more`.
std::string ListNames(const ChannelNames& names);

}  // namespace warpkin::core
