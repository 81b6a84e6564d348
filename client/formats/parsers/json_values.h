#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Prepares a line of JSON for the general parser.
namespace warpkin::formats {

// Reads the numbers under an object's key "values" directly, several times faster than through a
// tree of nodes, and returns the line with null in their place. std::nullopt, with `channels`
// empty, unless they are a list, or lists, of numbers in range and nulls.
std::optional<std::string> TakeValues(std::string_view line,
                                      std::vector<std::vector<double>>& channels);

// Python writes NaN for a missing value, which JSON lacks, and whole numbers of any size, which the
// parser would round. The repaired line has null for the one, and the other in quotes.
bool NeedsRepair(std::string_view line);
std::string Repaired(std::string_view line);

}  // namespace warpkin::formats
