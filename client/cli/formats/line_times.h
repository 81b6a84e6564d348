#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "client/cli/formats/parser.h"

namespace warpkin::cli {

// Reads times for the formats that have a whole series on a line. The first line with dates that
// can be read in several ways settles how, for the whole file.
class LineTimes {
 public:
  // `job` must outlive this.
  explicit LineTimes(const Job& job) : job_(job) {}

  // Sets the stretch's times.
  absl::Status Read(std::span<const std::string_view> texts, Stretch& stretch);

 private:
  const Job& job_;
  std::optional<DateOrder> order_ = job_.options.date_order;
};

}  // namespace warpkin::cli
