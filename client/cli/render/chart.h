#pragma once

#include <span>
#include <string>
#include <vector>

#include "warpkin/series.h"

// Small pictures made of block characters.
namespace warpkin::cli {

// The shape of `values` in at most `width` characters, from its lowest to its highest. A range
// with nothing but NaN is blank.
std::string Sparkline(std::span<const double> values, int width);

// Sparklines of the first few channels, side by side. A query's are shown in the order of `names`.
std::string Shape(const Values& values, const std::vector<std::string>& names = {});

// A bar that fills `share` of `width` characters. Any share above zero shows.
std::string Bar(double share, int width);

}  // namespace warpkin::cli
