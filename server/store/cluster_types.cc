#include "server/store/cluster_types.h"

#include <algorithm>

namespace warpkin::server {

int64_t CollectionHead::EstimateBytes() const {
  constexpr int64_t kItemBytes = 400;
  constexpr int64_t kValueBytes = sizeof(double);
  constexpr int64_t kIndexBytes = 6;  // A value's code and its envelope.
  const int64_t channels = std::max(1, settings.channels);
  const int64_t as_written = size * kItemBytes + points * channels * kValueBytes;
  if (kind == CollectionKind::kRecordings) return as_written;
  const bool resampled = settings.lengths == core::Lengths::kResample;
  return as_written + (resampled ? size * settings.length : points) * channels * kIndexBytes;
}

}  // namespace warpkin::server
