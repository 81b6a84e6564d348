#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "client/formats/parser.h"

namespace warpkin::formats {

// Reads times for the formats that have a whole series on a line. The first line with dates that
// can be read in several ways settles how, for the whole file.
class LineTimes {
 public:
  // `file` must outlive this.
  explicit LineTimes(const FileContext& file) : file_(file) {}

  // Sets the series's times.
  absl::Status Read(std::span<const std::string_view> texts, ParsedSeries& parsed);

 private:
  const FileContext& file_;
  std::optional<DateOrder> order_ = file_.options.date_order;
};

}  // namespace warpkin::formats
