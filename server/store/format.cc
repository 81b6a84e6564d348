#include "server/store/format.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "core/base/status_macros.h"
#include "core/series/validate.h"

namespace warpkin::server {
namespace {

constexpr char kStoreSql[] = R"(
PRAGMA page_size = $0;
PRAGMA auto_vacuum = FULL;
PRAGMA application_id = $1;
PRAGMA user_version = $2;
CREATE TABLE collections (key INTEGER PRIMARY KEY, name TEXT UNIQUE, kind TEXT, measure TEXT,
  window TEXT, epsilon TEXT, gap TEXT, normalize TEXT, lengths TEXT, length INTEGER,
  channels INTEGER, checksum INTEGER);
CREATE TABLE commits (count INTEGER, checksum INTEGER);
INSERT INTO commits VALUES (0, $3);)";

constexpr char kSeriesSql[] = R"(
CREATE TABLE $0 (id TEXT UNIQUE, label TEXT, tags BLOB, channels INTEGER, points BLOB,
  checksum INTEGER);)";

constexpr char kRecordingsSql[] = R"(
CREATE TABLE $0 (id TEXT UNIQUE, label TEXT, tags BLOB, channels INTEGER, clock TEXT,
  length INTEGER, checksum INTEGER);
CREATE TABLE $1 (id TEXT, start INTEGER, points BLOB, times BLOB, checksum INTEGER,
  UNIQUE (id, start));)";

enum CollectionColumn : uint8_t {
  kKey,
  kName,
  kKind,
  kMeasure,
  kWindow,
  kEpsilon,
  kGap,
  kNormalize,
  kLengths,
  kLength,
  kChannels
};

template <typename Enum, size_t kCount>
struct Names {
  std::array<std::pair<Enum, std::string_view>, kCount> entries;

  std::string_view Of(Enum value) const {
    return std::ranges::find(entries, value, &std::pair<Enum, std::string_view>::first)->second;
  }
  std::optional<Enum> Parse(std::string_view text) const {
    for (const auto& [value, name] : entries) {
      if (name == text) return value;
    }
    return std::nullopt;
  }
};

constexpr Names<StoredKind, 2> kKindNames{
    {{{StoredKind::kSeries, "series"}, {StoredKind::kRecordings, "recordings"}}}};
constexpr Names<core::Normalize, 3> kNormalizeNames{{{{core::Normalize::kZ, "z"},
                                                      {core::Normalize::kCenter, "center"},
                                                      {core::Normalize::kNone, "none"}}}};
constexpr Names<core::Lengths, 2> kLengthsNames{
    {{{core::Lengths::kResample, "resample"}, {core::Lengths::kNative, "native"}}}};
constexpr Names<core::Clock, 3> kClockNames{{{{core::Clock::kNone, "none"},
                                              {core::Clock::kNumbers, "numbers"},
                                              {core::Clock::kUtc, "utc"}}}};

// Text rather than SQLite's REAL, which does not keep the sign of zero.
std::string Decimal(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

std::optional<double> ParseDecimal(std::string_view text) {
  double number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) {
    return std::nullopt;
  }
  return number;
}

constexpr std::string_view kNumberTag = "n";
constexpr std::string_view kTextTag = "t";

void AppendSized(std::string_view field, std::string& bytes) {
  const auto size = static_cast<uint32_t>(field.size());
  bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(field);
}

std::optional<std::string_view> TakeSized(std::string_view& bytes) {
  uint32_t size = 0;
  if (bytes.size() < sizeof size) return std::nullopt;
  std::memcpy(&size, bytes.data(), sizeof size);
  const std::string_view field = bytes.substr(sizeof size, size);
  if (field.size() != size) return std::nullopt;
  bytes.remove_prefix(sizeof size + size);
  return field;
}

}  // namespace

std::string NewStoreSql() {
  return absl::Substitute(kStoreSql, kPageBytes, kApplicationId, kFormatVersion,
                          Checksum({int64_t{0}}));
}

absl::StatusOr<int64_t> ReadCommitCount(Database& database) {
  WK_ASSIGN_OR_RETURN(Statement row, database.Prepare("SELECT * FROM commits"));
  WK_ASSIGN_OR_RETURN(const bool found, row.Next());
  if (found && row.Intact()) return row.Integer(0);
  return absl::DataLossError("the store's count of commits is damaged");
}

absl::Status WriteCommitCount(Database& database, int64_t count) {
  return database.Run("UPDATE commits SET count = ?, checksum = ?", {count, Checksum({count})});
}

std::string CollectionRow::CreateTablesSql() const {
  if (kind == StoredKind::kSeries) return absl::Substitute(kSeriesSql, series_table());
  return absl::Substitute(kRecordingsSql, recordings_table(), pieces_table());
}

std::string CollectionRow::DropTablesSql() const {
  if (kind == StoredKind::kSeries) return "DROP TABLE " + series_table() + ";";
  return absl::Substitute("DROP TABLE $0; DROP TABLE $1;", recordings_table(), pieces_table());
}

absl::Status WriteCollectionRow(Database& database, const CollectionRow& collection) {
  WK_ASSIGN_OR_RETURN(
      Statement put, database.Prepare("REPLACE INTO collections VALUES (?,?,?,?,?,?,?,?,?,?,?,?)"));
  const core::Settings& settings = collection.settings;
  const core::Comparison& comparison = settings.comparison;
  return put.RunWithChecksum(
      {collection.key, collection.name, kKindNames.Of(collection.kind), comparison.measure.name(),
       comparison.window.ToString(), comparison.epsilon ? Decimal(*comparison.epsilon) : "",
       Decimal(comparison.gap), kNormalizeNames.Of(settings.normalize),
       kLengthsNames.Of(settings.lengths), settings.length, settings.channels});
}

absl::StatusOr<CollectionRow> ReadCollectionRow(const Statement& row) {
  if (!row.Intact()) {
    return absl::DataLossError(absl::StrCat("the settings of collection ",
                                            core::Quoted(row.Bytes(kName)), " are damaged"));
  }
  const auto kind = kKindNames.Parse(row.Bytes(kKind));
  const auto measure = core::Measure::Parse(row.Bytes(kMeasure));
  const auto window = core::Window::Parse(row.Bytes(kWindow));
  const auto gap = ParseDecimal(row.Bytes(kGap));
  const auto normalize = kNormalizeNames.Parse(row.Bytes(kNormalize));
  const auto lengths = kLengthsNames.Parse(row.Bytes(kLengths));
  if (!kind || !measure.ok() || !window.ok() || !gap || !normalize || !lengths) {
    return absl::FailedPreconditionError(
        absl::StrCat("collection ", core::Quoted(row.Bytes(kName)),
                     " has a setting that only a newer Warpkin knows"));
  }
  return CollectionRow{
      .key = row.Integer(kKey),
      .name = std::string(row.Bytes(kName)),
      .kind = *kind,
      .settings = {.comparison = {*measure, *window, ParseDecimal(row.Bytes(kEpsilon)), *gap},
                   .normalize = *normalize,
                   .lengths = *lengths,
                   .length = static_cast<int>(row.Integer(kLength)),
                   .channels = static_cast<int>(row.Integer(kChannels))}};
}

Blob EncodeNumbers(std::span<const double> numbers) {
  return {{reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()}};
}

void AppendNumbers(std::string_view bytes, std::vector<double>& numbers) {
  const size_t count = bytes.size() / sizeof(double);
  if (count == 0) return;
  numbers.resize(numbers.size() + count);
  std::memcpy(&numbers[numbers.size() - count], bytes.data(), count * sizeof(double));
}

std::string EncodeTags(const core::Tags& tags) {
  std::string bytes;
  for (const auto& [key, value] : tags) {
    const auto* number = std::get_if<double>(&value);
    AppendSized(key, bytes);
    AppendSized(number != nullptr ? kNumberTag : kTextTag, bytes);
    AppendSized(number != nullptr ? EncodeNumbers({number, 1}).bytes : std::get<std::string>(value),
                bytes);
  }
  return bytes;
}

std::optional<core::Tags> DecodeTags(std::string_view bytes) {
  core::Tags tags;
  while (!bytes.empty()) {
    const auto key = TakeSized(bytes);
    const auto type = TakeSized(bytes);
    const auto value = TakeSized(bytes);
    if (!key || !value) return std::nullopt;
    if (double number = 0; type == kNumberTag && value->size() == sizeof number) {
      std::memcpy(&number, value->data(), sizeof number);
      tags.emplace_back(*key, number);
    } else if (type == kTextTag) {
      tags.emplace_back(*key, std::string(*value));
    } else {
      return std::nullopt;
    }
  }
  return tags;
}

std::string_view ClockName(core::Clock clock) { return kClockNames.Of(clock); }

std::optional<core::Clock> ParseClock(std::string_view name) { return kClockNames.Parse(name); }

}  // namespace warpkin::server
