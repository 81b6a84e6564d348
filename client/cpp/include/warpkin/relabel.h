#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warpkin/series.h"

namespace warpkin {

// What to do to the label and the tags of a series or a recording.
struct LabelChange {
  std::string id;                        // Empty under a filter.
  std::optional<std::string> label;      // "" removes it. Default: it stays.
  Tags tags;                             // Added, or put in place of those with the same keys.
  std::vector<std::string> remove_tags;  // Keys that are not there are ignored.
  bool clear_tags = false;               // Whether only `tags` remain.
};

// Each id, or each item that passes the filter, counts in one of the three.
struct RelabelResult {
  int64_t changed = 0;
  int64_t unchanged = 0;
  int64_t missing = 0;
};

}  // namespace warpkin
