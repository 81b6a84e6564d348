#pragma once

#include <string>
#include <string_view>

#include "gmock/gmock.h"
#include "tests/client/formats/reading.h"

namespace warpkin::formats {

inline std::string Csv(std::string_view bytes, const FileOptions& options = {}) {
  return Read("f.csv", bytes, options);
}

inline auto Refused(const std::string& place, const std::string& advice) {
  return testing::AllOf(testing::StartsWith("refused: f.csv" + place), testing::HasSubstr(advice));
}

}  // namespace warpkin::formats
