// The .tsf format of the Monash forecasting archive: a header of @ lines, then a series a line with
// its attributes and its values split by colons.
#include <algorithm>
#include <map>
#include <utility>

#include "absl/time/civil_time.h"
#include "absl/time/time.h"
#include "client/base/errors.h"
#include "client/base/numbers.h"
#include "client/formats/cells/cells.h"
#include "client/formats/cells/times.h"
#include "client/formats/parser.h"
#include "client/formats/parsers/declarations.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

// The time between points: calendar months, or else seconds.
struct Frequency {
  int months = 0;
  int64_t seconds = 0;
};

// Such as "monthly", "half_hourly" or "10_minutes".
std::optional<Frequency> FrequencyOf(std::string_view text) {
  static const std::map<std::string_view, Frequency> kFrequencies = {
      {"yearly", {.months = 12}},
      {"quarterly", {.months = 3}},
      {"monthly", {.months = 1}},
      {"weekly", {.seconds = int64_t{7} * kSecondsPerDay}},
      {"daily", {.seconds = kSecondsPerDay}},
      {"hourly", {.seconds = 3'600}},
      {"half_hourly", {.seconds = 1'800}},
      {"minutely", {.seconds = 60}},
      {"minutes", {.seconds = 60}},
      {"seconds", {.seconds = 1}}};
  int64_t count = 1;
  if (!text.empty() && IsDigit(text[0])) {
    count = ParseInteger(TakeUntil(text, "_"), 1, 1'000'000).value_or(0);
    TakeToken(text, "_");
  }
  const auto found = kFrequencies.find(text);
  if (found == kFrequencies.end() || count == 0) return std::nullopt;
  return Frequency{found->second.months, count * found->second.seconds};
}

// The day of a point. A month that is too short for the first one's day gives its last.
absl::CivilDay DayAt(absl::CivilDay first, Frequency frequency, int64_t point) {
  if (frequency.months == 0) return first + point * (frequency.seconds / kSecondsPerDay);
  const absl::CivilMonth month = absl::CivilMonth(first) + point * frequency.months;
  return std::min(absl::CivilDay(month) + (first.day() - 1), absl::CivilDay(month + 1) - 1);
}

// The time of a point. Whole days and months keep the start's time on the clocks of `zone`.
double TimeAt(double start, Frequency frequency, int64_t point, absl::TimeZone zone) {
  if (frequency.seconds % kSecondsPerDay != 0) {
    return start + static_cast<double>(point * frequency.seconds);
  }
  const absl::CivilSecond first = zone.At(absl::UnixEpoch() + absl::Seconds(start)).cs;
  const absl::CivilDay first_day(first);
  const absl::CivilSecond later =
      first + (DayAt(first_day, frequency, point) - first_day) * kSecondsPerDay;
  return start + absl::ToDoubleSeconds(zone.At(later).pre - zone.At(first).pre);
}

class TsfParser : public Parser {
 public:
  explicit TsfParser(FileContext& file) : file_(file) {}

  absl::Status ReadHeader() {
    return ReadDeclarations(file_, [this](const std::string& key, std::string_view rest) {
      const std::string_view word = TakeUntil(rest, " \t");
      if (key == "@attribute") attributes_.push_back({std::string(word), Lowercase(Trim(rest))});
      if (key == "@frequency") frequency_ = FrequencyOf(word);
      if (key == "@equallength") equal_length_ = Lowercase(word) == "true";
      return absl::OkStatus();
    });
  }

  absl::StatusOr<bool> Next(ParsedSeries& parsed) override {
    std::string_view rest;
    WK_ASSIGN_OR_RETURN(const bool more, NextStatement(file_.input, rest));
    if (!more) return false;
    parsed.origin.line = file_.input.line_number();
    std::optional<double> start;
    for (const Attribute& attribute : attributes_) {
      const std::string_view text = TakeUntil(rest, ":");
      if (!TakeToken(rest, ":")) return Error("expected a colon after " + Quoted(attribute.name));
      WK_RETURN_IF_ERROR(ReadAttribute(attribute, text, parsed, start));
    }
    if (parsed.id.empty()) parsed.id = file_.RowId(row_);
    ++row_;
    WK_RETURN_IF_ERROR(ReadValues(rest, parsed.values.data));
    if (start && frequency_ && file_.recordings) {
      const absl::TimeZone zone = file_.options.time_zone.value_or(absl::UTCTimeZone());
      parsed.time_kind = TimeKind::kInstant;
      for (int64_t point = 0; point < parsed.values.length(); ++point) {
        parsed.times.push_back(TimeAt(*start, *frequency_, point, zone));
      }
    }
    return true;
  }

 private:
  struct Attribute {
    std::string name;
    std::string type;  // "string", "numeric" or "date".
  };

  absl::Status Error(std::string_view message) const {
    return Invalid("{}: {}", file_.Place(file_.input.line_number()), message);
  }

  absl::Status ReadAttribute(const Attribute& attribute, std::string_view text,
                             ParsedSeries& parsed, std::optional<double>& start) const {
    if (attribute.name == "series_name") {
      parsed.id = text;
      return absl::OkStatus();
    }
    if (!file_.options.append) {
      parsed.tags[attribute.name] =
          attribute.type == "numeric" ? TagOf(text, DecimalMark::kPoint) : std::string(text);
    }
    if (attribute.name != "start_timestamp") return absl::OkStatus();
    TimeReader times(file_.options, file_.recordings, {}, DecimalMark::kPoint);
    start = times.Read(text);
    return start ? absl::OkStatus() : Error(times.complaint());
  }

  absl::Status ReadValues(std::string_view rest, std::vector<double>& values) {
    do {
      const std::string_view text = TakeUntil(rest, ",");
      if (!numbers_.Read(text, values.emplace_back())) return Error(numbers_.Complaint(text));
    } while (TakeToken(rest, ","));
    if (row_ == 1) first_length_ = values.size();
    if (!equal_length_ || values.size() == first_length_) return absl::OkStatus();
    return Error(fmt::format("expected {} as @equallength says, found {}",
                             Counted(first_length_, "point"), values.size()));
  }

  FileContext& file_;
  NumberReader numbers_{DecimalMark::kPoint};
  std::vector<Attribute> attributes_;
  std::optional<Frequency> frequency_;
  bool equal_length_ = false;
  size_t first_length_ = 0;
  int64_t row_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Parser>> OpenTsf(FileContext& file) {
  auto parser = std::make_unique<TsfParser>(file);
  WK_RETURN_IF_ERROR(parser->ReadHeader());
  file.summary.format = ".tsf";
  file.summary.layout = "a series a line";
  return parser;
}

}  // namespace warpkin::formats
