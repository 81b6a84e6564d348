#pragma once

#include <span>

#include "core/base/aligned_array.h"
#include "core/measure/band.h"

namespace warpkin::core {

// Sets lower[i] and upper[i], for i below `length`, to the extremes of `values` from
// i - band.before to i + band.after. Past its ends, `values` repeats its end points. Takes
// length × log(band width) steps. T is Code, float or double.
template <class T>
void Envelope(std::span<const T> values, Band band, int length, T* lower, T* upper,
              AlignedArray<T>& scratch);

}  // namespace warpkin::core
