#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warpkin/series.h"

namespace warpkin::formats {

enum class Generator : uint8_t { kCbf, kWalk, kControlChart, kTwoPatterns };

// "cbf", "walk", "control-chart" and "two-patterns".
std::vector<std::string> GeneratorNames();
std::optional<Generator> GeneratorNamed(std::string_view name);

// The length that the generator's authors used.
int CustomaryLength(Generator generator);

// The series numbered `index` under `seed`, without an id. Classes take turns; walks have no label.
// It depends on the arguments alone, and has the same bits on every platform.
Series Generate(Generator generator, uint64_t seed, uint64_t index, int length, int channels = 1);

}  // namespace warpkin::formats
