#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace warpkin::formats {

// How a file was read. The counts grow as reading goes on.
struct FileSummary {
  static constexpr size_t kMaxLabels = 1'000;

  std::string name;
  std::string format;
  std::string layout;
  std::string columns;  // Each column's role; empty for files without columns.

  bool recordings = false;  // Whether `series` counts recordings.
  int64_t series = 0;
  int64_t points = 0;
  int64_t shortest = 0;
  int64_t longest = 0;
  int channels = 0;
  std::map<std::string, int64_t> labels;  // Series with each of the first kMaxLabels labels.

  int64_t padding = 0;         // Missing points dropped from the ends.
  int64_t interpolated = 0;    // Missing values filled in.
  int64_t skipped = 0;         // Points left out for a missing value.
  int64_t gaps = 0;            // Missing values that recordings keep.
  int64_t repeated_times = 0;  // Points merged into another at the same time.
  int64_t reordered = 0;       // Series that were put in time order.
  int64_t uneven = 0;          // Series whose time steps differ.
  std::string first_uneven;    // The first of those, with its least and greatest step.

  std::vector<std::string> notes;  // What was passed over, such as a title or a column.
};

// What the file is and holds, a line each. The lines hold users' text with controls escaped.
std::vector<std::string> Describe(const FileSummary& summary);

// What reading changed or passed over, a line each.
std::vector<std::string> Warnings(const FileSummary& summary);

}  // namespace warpkin::formats
