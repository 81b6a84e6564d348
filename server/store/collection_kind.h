#pragma once

#include <cstdint>

namespace warpkin::server {

enum class CollectionKind : uint8_t { kSeries, kRecordings };

}  // namespace warpkin::server
