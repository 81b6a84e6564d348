#pragma once

#include <string>

#include "client/cli/render/json.h"
#include "warpkin/series.h"

namespace warpkin::cli {

// Sparklines of the first few channels, side by side.
std::string Shape(const Values& values);

// Adds "values": a list of numbers, or with several channels a list of such lists.
void WriteValues(Json& json, const Values& values);

}  // namespace warpkin::cli
