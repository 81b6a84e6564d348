#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "client/formats/cells/dates.h"
#include "client/formats/options.h"
#include "warpkin/series.h"

namespace warpkin::formats {

// Reads the times of one file, which are all numbers, all times of day or all dates. It applies
// --time-unit and --time-zone; a local time that occurs twice is read as its first occurrence.
class TimeReader {
 public:
  // `options` must outlive the reader. With `kept`, the times will be stored, so a number that a
  // float64 would round is turned down.
  TimeReader(const FileOptions& options, bool kept, DateReading dates, DecimalMark mark)
      : options_(options), kept_(kept), dates_(dates), mark_(mark) {}

  // std::nullopt unless the text is a time like those before it; complaint() then says why.
  std::optional<double> Read(std::string_view text);
  std::optional<double> ReadNumber(double number);
  std::optional<double> ReadWhole(int64_t number);

  const std::string& complaint() const { return complaint_; }

  // Of all times so far: kLocal if any date with a time lacks a zone.
  TimeKind kind() const { return kind_; }

 private:
  std::optional<double> Accept(Time time);
  std::optional<double> AcceptDate(Time time);
  std::optional<double> AcceptEpoch(double seconds);
  std::nullopt_t Complain(std::string complaint);
  std::nullopt_t ComplainOf(std::string_view text);

  const FileOptions& options_;
  bool kept_;
  DateReading dates_;
  DecimalMark mark_;
  TimeKind kind_ = TimeKind::kNone;
  std::string complaint_;
};

int64_t UnitsPerSecond(TimeUnit unit);

// Reads a number, or a date in the first order that fits.
std::optional<Time> ParseAnyTime(std::string_view text);

// Such as "day first".
std::string_view Describe(DateOrder order);

// ISO 8601 for kUtc, to the microsecond; otherwise the plain number.
std::string FormatTime(double time, Clock clock);

// A difference of times, such as "5 min".
std::string FormatStep(double step, Clock clock);

}  // namespace warpkin::formats
