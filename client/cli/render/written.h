#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "client/base/json.h"
#include "client/cli/console.h"
#include "warpkin/collection.h"
#include "warpkin/split.h"

// What a write did. Each function adds it to an open JSON object, and returns it as text.
namespace warpkin::cli {

std::string DescribeOutcome(Json& json, const Collection& collection, bool created,
                            const std::vector<std::pair<const char*, int64_t>>& counts);
std::string DescribeWrite(Json& json, const WriteResult& result);

// Also notes on `console` which windows were left out, and which are not plain.
std::string DescribeSplit(Json& json, Console& console, const SplitResult& result);

}  // namespace warpkin::cli
