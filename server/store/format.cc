#include "server/store/format.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "common/status_macros.h"
#include "core/series/validate.h"

namespace warpkin::server {
namespace {

constexpr char kStoreSql[] = R"(
PRAGMA page_size = $0;
PRAGMA auto_vacuum = FULL;
PRAGMA application_id = $1;
PRAGMA user_version = $2;
$4
CREATE TABLE commits (count INTEGER, checksum INTEGER);
INSERT INTO commits VALUES (0, $3);)";

constexpr char kCollectionsSql[] = R"(
CREATE TABLE collections (key INTEGER PRIMARY KEY, name TEXT UNIQUE, kind TEXT, measure TEXT,
  window TEXT, parameters BLOB, normalize TEXT, lengths TEXT, length INTEGER, channels INTEGER,
  channel_names BLOB, checksum INTEGER);)";

constexpr char kSeriesSql[] = R"(
CREATE TABLE $0 (id TEXT UNIQUE, label TEXT, tags BLOB, channels INTEGER, points BLOB,
  checksum INTEGER);)";

constexpr char kRecordingsSql[] = R"(
CREATE TABLE $0 (id TEXT UNIQUE, label TEXT, tags BLOB, channels INTEGER, clock TEXT,
  length INTEGER, checksum INTEGER);
CREATE TABLE $1 (id TEXT, start INTEGER, points BLOB, times BLOB, checksum INTEGER,
  UNIQUE (id, start));)";

constexpr char kReceiptsSql[] = R"(
CREATE TABLE $0 (key INTEGER PRIMARY KEY, commit_number INTEGER, token TEXT, digest INTEGER,
  added INTEGER, extended INTEGER, replaced INTEGER, unchanged INTEGER, points INTEGER,
  checksum INTEGER);)";

enum CollectionColumn : uint8_t {
  kKey,
  kName,
  kKind,
  kMeasure,
  kWindow,
  kParameters,
  kNormalize,
  kLengths,
  kLength,
  kChannels,
  kChannelNames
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

constexpr std::string_view kNumberTag = "n";
constexpr std::string_view kIntegerTag = "i";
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

template <typename Number>
std::string_view BytesOf(const Number& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

template <typename Number>
std::optional<core::TagValue> NumberIn(std::string_view bytes) {
  Number number = 0;
  if (bytes.size() != sizeof number) return std::nullopt;
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

std::optional<core::TagValue> DecodeTagValue(std::string_view type, std::string_view bytes) {
  if (type == kNumberTag) return NumberIn<double>(bytes);
  if (type == kIntegerTag) return NumberIn<int64_t>(bytes);
  if (type == kTextTag) return std::string(bytes);
  return std::nullopt;
}

std::string EncodeNames(const core::ChannelNames& names) {
  std::string bytes;
  for (const std::string& name : names) AppendSized(name, bytes);
  return bytes;
}

core::ChannelNames DecodeNames(std::string_view bytes) {
  core::ChannelNames names;
  while (const auto name = TakeSized(bytes)) names.emplace_back(*name);
  return names;
}

std::string EncodeParameters(const core::Comparison& comparison) {
  core::Tags parameters;
  for (const std::string_view name : core::ParameterNames()) {
    const std::optional<double> value = comparison.parameters.Get(name);
    if (value) parameters.emplace_back(name, *value);
  }
  return EncodeTags(parameters);
}

// Nothing if the measure, the window or a parameter is unknown.
std::optional<core::Comparison> ReadComparison(const Statement& row) {
  const auto measure = core::Measure::Parse(row.Bytes(kMeasure));
  const auto window = core::Window::Parse(row.Bytes(kWindow));
  const auto parameters = DecodeTags(row.Bytes(kParameters));
  if (!measure.ok() || !window.ok() || !parameters) return std::nullopt;
  core::Comparison comparison{*measure, *window};
  for (const auto& [name, value] : *parameters) {
    const auto* number = std::get_if<double>(&value);
    if (number == nullptr || !comparison.parameters.Set(name, *number)) return std::nullopt;
  }
  return comparison;
}

}  // namespace

std::string NewStoreSql() {
  return absl::Substitute(kStoreSql, kPageBytes, kApplicationId, kFormatVersion,
                          Checksum({int64_t{0}}), kCollectionsSql);
}

std::string CollectionsTableSql() { return kCollectionsSql; }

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
  return absl::Substitute(kRecordingsSql, recordings_table(), pieces_table()) + ReceiptsTableSql();
}

std::string CollectionRow::ReceiptsTableSql() const {
  return absl::Substitute(kReceiptsSql, receipts_table());
}

std::string CollectionRow::DropTablesSql() const {
  if (kind == StoredKind::kSeries) return "DROP TABLE " + series_table() + ";";
  return absl::Substitute("DROP TABLE $0; DROP TABLE $1; DROP TABLE $2;", recordings_table(),
                          pieces_table(), receipts_table());
}

absl::Status WriteCollectionRow(Database& database, const CollectionRow& collection) {
  WK_ASSIGN_OR_RETURN(
      Statement put, database.Prepare("REPLACE INTO collections VALUES (?,?,?,?,?,?,?,?,?,?,?,?)"));
  const core::Settings& settings = collection.settings;
  const core::Comparison& comparison = settings.comparison;
  return put.RunWithChecksum(
      {collection.key, collection.name, kKindNames.Of(collection.kind), comparison.measure.name(),
       comparison.window.ToString(), Blob{EncodeParameters(comparison)},
       kNormalizeNames.Of(settings.normalize), kLengthsNames.Of(settings.lengths), settings.length,
       settings.channels, Blob{EncodeNames(settings.channel_names)}});
}

absl::StatusOr<CollectionRow> ReadCollectionRow(const Statement& row) {
  if (!row.Intact()) return DamagedSettings(row.Bytes(kName));
  const auto kind = kKindNames.Parse(row.Bytes(kKind));
  const auto comparison = ReadComparison(row);
  const auto normalize = kNormalizeNames.Parse(row.Bytes(kNormalize));
  const auto lengths = kLengthsNames.Parse(row.Bytes(kLengths));
  if (!kind || !comparison || !normalize || !lengths) {
    return absl::FailedPreconditionError(
        absl::StrCat("collection ", core::Quoted(row.Bytes(kName)),
                     " has a setting that only a newer Warpkin knows"));
  }
  return CollectionRow{.key = row.Integer(kKey),
                       .name = std::string(row.Bytes(kName)),
                       .kind = *kind,
                       .settings = {.comparison = *comparison,
                                    .normalize = *normalize,
                                    .lengths = *lengths,
                                    .length = static_cast<int>(row.Integer(kLength)),
                                    .channels = static_cast<int>(row.Integer(kChannels)),
                                    .channel_names = DecodeNames(row.Bytes(kChannelNames))}};
}

absl::StatusOr<CollectionRow> FindCollectionRow(Database& database, std::string_view name,
                                                std::optional<StoredKind> kind) {
  WK_ASSIGN_OR_RETURN(Statement row, database.Prepare("SELECT * FROM collections WHERE name = ?"));
  row.Bind({name});
  WK_ASSIGN_OR_RETURN(const bool found, row.Next());
  if (!found) return absl::NotFoundError("there is no collection " + core::Quoted(name));
  WK_ASSIGN_OR_RETURN(CollectionRow collection, ReadCollectionRow(row));
  if (kind && collection.kind != *kind) {
    return absl::FailedPreconditionError(
        absl::StrCat("collection ", core::Quoted(name), " holds no ",
                     *kind == StoredKind::kSeries ? "series" : "recordings"));
  }
  return collection;
}

absl::Status DamagedSettings(std::string_view collection) {
  return absl::DataLossError(
      absl::StrCat("the settings of collection ", core::Quoted(collection), " are damaged"));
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
    AppendSized(key, bytes);
    if (const auto* number = std::get_if<double>(&value)) {
      AppendSized(kNumberTag, bytes);
      AppendSized(BytesOf(*number), bytes);
    } else if (const auto* integer = std::get_if<int64_t>(&value)) {
      AppendSized(kIntegerTag, bytes);
      AppendSized(BytesOf(*integer), bytes);
    } else {
      AppendSized(kTextTag, bytes);
      AppendSized(std::get<std::string>(value), bytes);
    }
  }
  return bytes;
}

std::optional<core::Tags> DecodeTags(std::string_view bytes) {
  core::Tags tags;
  while (!bytes.empty()) {
    const auto key = TakeSized(bytes);
    const auto type = TakeSized(bytes);
    const auto content = TakeSized(bytes);
    if (!key || !type || !content) return std::nullopt;
    std::optional<core::TagValue> value = DecodeTagValue(*type, *content);
    if (!value) return std::nullopt;
    tags.emplace_back(*key, *std::move(value));
  }
  return tags;
}

std::string_view ClockName(core::Clock clock) { return kClockNames.Of(clock); }

std::optional<core::Clock> ParseClock(std::string_view name) { return kClockNames.Parse(name); }

}  // namespace warpkin::server
