#pragma once

#include "core/index/settings.h"

namespace warpkin::core {

// Whether series are resampled and normalised alike under both. If not, nothing that was computed
// from their values under one holds under the other.
inline bool PrepareAlike(const Settings& a, const Settings& b) {
  return a.normalize == b.normalize && a.lengths == b.lengths && a.length == b.length;
}

}  // namespace warpkin::core
