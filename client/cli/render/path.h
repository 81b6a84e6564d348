#pragma once

#include <span>
#include <string>
#include <string_view>

#include "client/base/json.h"
#include "warpkin/search.h"

namespace warpkin::cli {

// A warping path under a heading: along the first series, how many points later (+) or earlier
// (-) its partner in the second one lies. A path without warping is a flat line at 0.
std::string RenderPath(std::string_view first, std::string_view second,
                       std::span<const PointPair> path);

// Adds "path", a list of [a, b].
void WritePath(Json& json, std::span<const PointPair> path);

}  // namespace warpkin::cli
