#include "client/cli/file_flags.h"

#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/str_split.h"
#include "client/base/errors.h"
#include "client/formats/cells/times.h"

namespace warpkin::cli {
namespace {

Flag& AddColumns(Flags& flags, std::string name, std::vector<std::string>& target,
                 std::string help) {
  const auto read = [&target](const std::string& text) {
    target = absl::StrSplit(text, ',', absl::SkipEmpty());
    return target.empty() ? Invalid("expected a column") : absl::OkStatus();
  };
  return flags.AddParsed(std::move(name), read, std::move(help)).Value("COLUMNS");
}

absl::Status ReadSeparator(const std::string& text, std::optional<char>& separator) {
  if (text == "tab" || text == "\\t" || text == "space") {
    separator = text == "space" ? ' ' : '\t';
  } else if (text.size() == 1 && text.find_first_of("\"\r\n") == std::string::npos) {
    separator = text[0];
  } else {
    return Invalid("expected one character, tab or space, found {}", Quoted(text));
  }
  return absl::OkStatus();
}

void AddTableFlags(Flags& flags, formats::FileOptions& options) {
  flags.AddChoice(
      "--layout",
      {{"rows", formats::Layout::kRows},
       {"columns", formats::Layout::kColumns},
       {"channels", formats::Layout::kChannels},
       {"long", formats::Layout::kLong}},
      &options.layout,
      "A series a row, a series a column, a channel a column, or a point a row with its id");
  AddColumns(flags, "--id-column", options.id_columns,
             "The column of ids: a name, a number from 1, or none. Several are joined");
  flags.Add("--label-column", &options.label_column, "The column of labels").Value("COLUMN");
  flags.Add("--channel-column", &options.channel_column, "The column that names each row's channel")
      .Value("COLUMN");
  AddColumns(flags, "--time-column", options.time_columns,
             "The column of times, or its parts: DATE,TIME or YEAR,MONTH,DAY,HOUR");
  AddColumns(flags, "--tag-columns", options.tag_columns,
             "Columns to keep as tags, such as site,unit");
  AddColumns(flags, "--value-columns", options.value_columns,
             "The columns of values, such as x,y,z or 3-");
  flags.AddChoice("--header", {{"no", false}, {"yes", true}}, &options.header,
                  "Whether the first row names the columns");
  flags.Add("--skip-lines", &options.skip_lines, "Lines to pass over at the top").Value("N");
  flags
      .AddParsed(
          "--separator",
          [&options](const std::string& text) { return ReadSeparator(text, options.separator); },
          "What splits the cells: a character, tab or space")
      .Value("CHAR");
  flags.AddChoice(
      "--decimal",
      {{"point", formats::DecimalMark::kPoint}, {"comma", formats::DecimalMark::kComma}},
      &options.decimal, "The decimal mark");
}

absl::Status ReadZone(const std::string& text, std::optional<absl::TimeZone>& zone) {
  if (absl::LoadTimeZone(text, &zone.emplace())) return absl::OkStatus();
  return Invalid("expected a zone of the tz database such as Europe/Berlin or UTC, found {}",
                 Quoted(text));
}

void AddTimeReadingFlags(Flags& flags, formats::FileOptions& options) {
  flags.AddChoice("--date-order",
                  {{"dmy", formats::DateOrder::kDayFirst},
                   {"mdy", formats::DateOrder::kMonthFirst},
                   {"ymd", formats::DateOrder::kYearFirst}},
                  &options.date_order, "How to read 01/02/24");
  AddTimeZoneFlag(flags, options,
                  "The zone of dates that name none, such as Europe/Berlin; default UTC");
  flags.AddChoice("--time-unit",
                  {{"s", formats::TimeUnit::kSeconds},
                   {"ms", formats::TimeUnit::kMilliseconds},
                   {"us", formats::TimeUnit::kMicroseconds},
                   {"ns", formats::TimeUnit::kNanoseconds}},
                  &options.time_unit,
                  "Read times that are numbers as dates, counted in this unit from 1970");
  flags.Add("--sort-times", &options.sort_times,
            "Put the points in time order, even where a clock may have been set back");
  flags.AddChoice("--repeated-times",
                  {{"first", formats::RepeatedTimes::kFirst},
                   {"last", formats::RepeatedTimes::kLast},
                   {"mean", formats::RepeatedTimes::kMean}},
                  &options.repeated_times, "The value to keep where a time occurs twice");
  AddTimeStepFlag(flags, options);
}

}  // namespace

absl::Status ReadStep(const std::string& text, std::optional<formats::TimeStep>& step) {
  const std::map<std::string, double> seconds = {{"", 1},     {"ms", 1e-3}, {"s", 1},
                                                 {"min", 60}, {"h", 3'600}, {"d", 86'400}};
  const size_t digits = text.find_last_of("0123456789.") + 1;
  const auto unit = seconds.find(text.substr(digits));
  const double number = ParseReal(text.substr(0, digits)).value_or(0);
  if (unit == seconds.end() || number <= 0 || !std::isfinite(number * unit->second)) {
    return Invalid("expected a time above 0 such as 0.5, 20ms, 30s, 5min, 1h or 1d, found {}",
                   Quoted(text));
  }
  step = formats::TimeStep{number * unit->second, /*in_seconds=*/!unit->first.empty()};
  return absl::OkStatus();
}

void AddTimeZoneFlag(Flags& flags, formats::FileOptions& options, std::string help) {
  const auto read = [&options](const std::string& text) {
    return ReadZone(text, options.time_zone);
  };
  flags.AddParsed("--time-zone", read, std::move(help)).Value("ZONE");
}

void AddMissingFlag(Flags& flags, formats::FileOptions& options, std::string help) {
  flags.AddChoice("--missing", {{"interpolate", Missing::kInterpolate}, {"skip", Missing::kSkip}},
                  &options.missing, std::move(help));
}

void AddTimeStepFlag(Flags& flags, formats::FileOptions& options) {
  const auto read = [&options](const std::string& text) {
    return ReadStep(text, options.time_step);
  };
  flags
      .AddParsed("--time-step", read,
                 "The time between points, such as 5min; steps that are skipped count as missing")
      .Value("STEP");
}

SplitRule TakeSplitRule(const std::string& size, formats::FileOptions& options) {
  SplitRule rule{.size = size, .missing = std::exchange(options.missing, std::nullopt)};
  if (options.time_zone) rule.time_zone = options.time_zone->name();
  if (const auto step = std::exchange(options.time_step, std::nullopt)) {
    const bool in_file_unit = !step->in_seconds && options.time_unit;
    const int64_t per_second = in_file_unit ? formats::UnitsPerSecond(*options.time_unit) : 1;
    rule.time_step = step->size / static_cast<double>(per_second);
  }
  options.by_calendar = true;
  return rule;
}

void AddFileFlags(Flags& flags, formats::FileOptions& options) {
  flags.Group("Reading files");
  flags.AddChoice("--format",
                  {{"npy", formats::Format::kNpy},
                   {"ucr", formats::Format::kUcr},
                   {"ts", formats::Format::kTs},
                   {"jsonl", formats::Format::kJsonLines},
                   {"csv", formats::Format::kCsv},
                   {"tsf", formats::Format::kTsf},
                   {"arff", formats::Format::kArff}},
                  &options.format, "The file's format, if its name and content do not show it");
  flags.Add("--member", &options.member, "Which files of an archive to read: a name or a pattern")
      .Value("NAME");
  AddTableFlags(flags, options);
  AddColumns(flags, "--channel-names", options.channel_names,
             "Names for the file's channels, or none to match them by position")
      .Value("NAMES");
  AddTimeReadingFlags(flags, options);
  AddMissingFlag(flags, options, "What to do with missing values inside a series");
  flags.Add("--encoding", &options.encoding, "The text's encoding, if it is not UTF-8")
      .Value("NAME");
  flags.Add("--id-prefix", &options.id_prefix, "Text to put before every id").Value("TEXT");
}

void NoteWarnings(Console& console, const formats::FileSummary& summary) {
  for (const std::string& line : Warnings(summary)) console.Note(summary.name + ": " + line);
}

}  // namespace warpkin::cli
