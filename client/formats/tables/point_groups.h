#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/parser.h"

// The rows of a table with a point a row, once they are gathered by series.
namespace warpkin::formats {

// Rows in the file's order.
struct PointRows {
  std::vector<double> values;  // Row by row.
  std::vector<double> times;   // One for each row, or none.
  std::vector<int64_t> lines;

  size_t width() const { return values.size() / lines.size(); }
};

// Makes `count` of the rows' columns, from `first` on, the channels of `parsed`.
void CopyColumns(const PointRows& rows, size_t first, size_t count, ParsedSeries& parsed);

// Sets `filled` for each column in which the rows have a value.
void MarkFilledColumns(const PointRows& rows, std::vector<bool>& filled);

// Leaves out each channel whose column is not `filled`. The columns repeat over the channels.
void DropEmptyChannels(const std::vector<bool>& filled, ParsedSeries& parsed);

// Puts the channels of `parts` side by side in `parsed`, matched by their times, which must rise,
// or else by position. A part lacks a value where it has no point. It may have no points at all.
void JoinOnTimes(std::span<const ParsedSeries> parts, ParsedSeries& parsed);

// Whether more than a tenth of the rows repeat a time.
bool ShareTimes(const PointRows& rows);

// How many of the rows' first columns of values tell those with the same time apart, as the numbers
// of a store and an item do; 0 if they do not.
size_t CountKeyColumns(const PointRows& rows);

}  // namespace warpkin::formats
