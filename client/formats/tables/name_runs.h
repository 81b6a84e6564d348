#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/options.h"

// Headers that number their columns.
namespace warpkin::formats {

// Columns with names that count, such as t0, t1, t2, or with dates for names.
struct NameRun {
  enum class Counts : uint8_t { kUnknown, kPoints, kDates, kSeries };

  std::vector<int> columns;
  Counts counts = Counts::kUnknown;

  bool counts_points() const { return counts == Counts::kPoints || counts == Counts::kDates; }
  // Whether the other columns of numbers, of `all` in total, only describe each row.
  bool stands_out(size_t all) const { return 2 * columns.size() > all || counts == Counts::kDates; }
};

// The longest such run among `columns`, or one without columns.
NameRun LongestNameRun(std::span<const std::string> names, std::span<const int> columns);

// The columns of a row's points, channel after channel.
struct RowPoints {
  std::vector<int> columns;
  int channels = 1;
  bool numbered = false;   // Whether their names count them.
  bool reordered = false;  // Whether they stand in another order in the file.
};

// Picks them from `numbers`, and puts them in the order that their names stand for. Refuses names
// that leave the order or the channels open.
absl::StatusOr<RowPoints> FindRowPoints(std::span<const std::string> names,
                                        const std::vector<int>& numbers,
                                        const FileOptions& options);

}  // namespace warpkin::formats
