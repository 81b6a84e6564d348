#pragma once

#include <span>
#include <string>
#include <vector>

#include "client/cli/render/json.h"
#include "warpkin/series.h"

namespace warpkin::cli {

// The channel of a query that the server took as channel `index` of a collection with `names`.
std::span<const double> ChannelAs(const Values& values, const std::vector<std::string>& names,
                                  int index);

// The channel's name, or else such as "Channel 1 of 3". Empty for a single channel.
std::string ChannelTitle(const Values& values, int index);

// Sparklines of the first few channels, side by side. A query's are shown in the order of `names`.
std::string Shape(const Values& values, const std::vector<std::string>& names = {});

// Adds "values": a list of numbers, or with several channels a list of such lists.
void WriteValues(Json& json, const Values& values);

}  // namespace warpkin::cli
