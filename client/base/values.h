#pragma once

#include <span>
#include <string>
#include <vector>

#include "client/base/json.h"
#include "warpkin/series.h"

// A series' channels and tags, in words and in JSON.
namespace warpkin {

// The channel of a query that the server took as channel `index` of a collection with `names`.
std::span<const double> ChannelAs(const Values& values, const std::vector<std::string>& names,
                                  int index);

// The channel's name, or else such as "Channel 1 of 3". Empty for a single channel.
std::string ChannelTitle(const Values& values, int index);

// Adds "values": a list of numbers, or with several channels a list of such lists.
void WriteValues(Json& json, const Values& values);

// Such as "age=31 site=north".
std::string Describe(const Tags& tags);

// Adds "tags".
void WriteTags(Json& json, const Tags& tags);

}  // namespace warpkin
