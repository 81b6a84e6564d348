#pragma once

#include <limits>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "core/series/series.h"

namespace warpkin::core {

// A condition on labels and tags. A missing tag, or one of the other type, fails a test on it.
struct Filter {
  struct LabelIn {
    std::set<std::string> labels;
  };
  struct TagIn {
    std::string key;
    std::set<TagValue> values;
  };
  // Both ends are numbers.
  struct TagRange {
    std::string key;
    TagValue min = -std::numeric_limits<double>::infinity();
    TagValue max = std::numeric_limits<double>::infinity();
    bool min_exclusive = false;
    bool max_exclusive = false;

    bool StartsAfter(const TagValue& value) const {
      return min_exclusive ? min >= value : min > value;
    }
    bool EndsBefore(const TagValue& value) const {
      return max_exclusive ? max <= value : max < value;
    }
  };
  struct All {
    std::vector<Filter> parts;
  };
  struct Any {
    std::vector<Filter> parts;
  };
  struct None {
    std::vector<Filter> parts;
  };

  static Filter LabelNotIn(std::set<std::string> labels);

  // The default matches everything.
  std::variant<All, Any, None, LabelIn, TagIn, TagRange> condition;

  // For one item, at a cost that follows the parts and hardly the values. MetadataIndex selects
  // among many.
  bool Matches(const Metadata& metadata) const;
  bool MatchesEverything() const;
};

}  // namespace warpkin::core
