#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/formats/tables/table_columns.h"
#include "client/formats/tables/table_sample.h"

namespace warpkin::formats {

// The columns that hold each row's time: none, one, or its parts from the largest down.
class TimeColumns {
 public:
  enum class Part : uint8_t {
    kDate,  // Or, on its own, any time.
    kYear,
    kQuarter,
    kMonth,
    kWeek,
    kDayOfYear,
    kDay,
    kTimeOfDay,
    kHour,
    kMinute,
    kSecond,
  };

  // By the names of the free columns and what they hold.
  static TimeColumns Find(const TableSample& sample, const FreeColumns& free);
  // Those that a flag lists.
  static TimeColumns Listed(const TableSample& sample, const std::vector<int>& columns);

  bool empty() const { return columns_.empty(); }
  const std::vector<int>& columns() const { return columns_; }
  bool starts_with_year() const { return !empty() && parts_[0] == Part::kYear; }

  // A row's time as one text, which may lie in `buffer`.
  std::string_view TextOf(std::span<const std::string_view> cells, std::string& buffer) const {
    if (columns_.size() > 1) return Join(cells, buffer);
    return columns_[0] < std::ssize(cells) ? cells[static_cast<size_t>(columns_[0])] : "";
  }
  std::string TextOf(const SampleRow& row) const;

 private:
  class Finder;

  bool Add(std::optional<int> column, Part part);
  std::string_view Join(std::span<const std::string_view> cells, std::string& buffer) const;

  std::vector<int> columns_;
  std::vector<Part> parts_;
};

// Whether a column of this name would be taken for a part of the time.
bool NamesPartOfTime(std::string_view name);

// The share of the sample's rows whose time an earlier row has too.
double ShareOfRepeatedTimes(const TableSample& sample, const TimeColumns& time);

// Whether each row has a time of its own, at steps of about one size.
bool IsOneTimeline(const TableSample& sample, const TimeColumns& time);

}  // namespace warpkin::formats
