#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "core/measure/traits.h"

// The measures' rules on plain numbers.
namespace warpkin::core::scalar {

inline double Plus(double a, double b) { return a + b; }
inline double Least(double a, double b) { return std::min(a, b); }

#include "core/measure/rules/all.inc"

}  // namespace warpkin::core::scalar
