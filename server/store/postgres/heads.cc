#include "server/store/postgres/heads.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/store/fields.h"

namespace warpkin::server::postgres {
namespace {

constexpr char kHeadsSql[] =
    "SELECT name, key, sequence, token, settings, size, points, expired FROM collections ";

// A commit that changes the settings keeps those from before it.
constexpr char kHeadAtSql[] = R"(
SELECT name, $2, $3, $4,
  coalesce((SELECT earlier_settings FROM commits
            WHERE key = $2 AND sequence > $3 AND earlier_settings IS NOT NULL
            ORDER BY sequence LIMIT 1), settings),
  commits.size, commits.points, commits.expired
FROM collections, commits
WHERE name = $1 AND collections.key = $2
  AND commits.key = $2 AND commits.sequence = $3 AND commits.token = $4)";

constexpr char kWriteHeadSql[] = R"(
WITH logged AS (
  INSERT INTO commits (key, sequence, token, earlier_settings, size, points, expired)
  VALUES ($2, $3, $4, (SELECT nullif(settings, $5) FROM collections WHERE name = $1), $6, $7, $8))
INSERT INTO collections VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
ON CONFLICT (name) DO UPDATE
SET sequence = $3, token = $4, settings = $5, size = $6, points = $7, expired = $8, bytes = $9)";

enum SettingsField : uint8_t {
  kKind,
  kMeasure,
  kWindow,
  kParameters,
  kNormalize,
  kLengths,
  kChannelNames,
  kRetention,
  kLength,
  kChannels,
  kIncarnation,
  kFieldCount
};

// The fields that SQLite has columns for, as one list.
std::string EncodeSettings(const CollectionHead& head) {
  const core::Settings& settings = head.settings;
  const core::Comparison& comparison = settings.comparison;
  return EncodeNames(
      {std::string(kKindNames.Encode(head.kind)), std::string(comparison.measure.name()),
       comparison.window.ToString(), EncodeParameters(comparison),
       std::string(kNormalizeNames.Encode(settings.normalize)),
       std::string(kLengthsNames.Encode(settings.lengths)), EncodeNames(settings.channel_names),
       EncodeRetention(settings.retention), Parameter(settings.length).bytes,
       Parameter(settings.channels).bytes, Parameter(settings.incarnation).bytes});
}

bool DecodeSettings(std::string_view bytes, CollectionHead& head) {
  const std::vector<std::string> fields = DecodeNames(bytes);
  if (fields.size() != kFieldCount) return false;
  const Row row{{fields.begin(), fields.end()}};
  const auto kind = kKindNames.Decode(row.Bytes(kKind));
  const auto comparison =
      DecodeComparison(row.Bytes(kMeasure), row.Bytes(kWindow), row.Bytes(kParameters));
  const auto normalize = kNormalizeNames.Decode(row.Bytes(kNormalize));
  const auto lengths = kLengthsNames.Decode(row.Bytes(kLengths));
  const auto retention = DecodeRetention(row.Bytes(kRetention));
  if (!kind || !comparison || !normalize || !lengths || !retention) return false;
  head.kind = *kind;
  head.settings = {.comparison = *comparison,
                   .normalize = *normalize,
                   .lengths = *lengths,
                   .length = static_cast<int>(row.Integer(kLength)),
                   .channels = static_cast<int>(row.Integer(kChannels)),
                   .channel_names = DecodeNames(row.Bytes(kChannelNames)),
                   .retention = *retention,
                   .incarnation = row.Integer(kIncarnation)};
  return true;
}

absl::StatusOr<std::vector<CollectionHead>> QueryHeads(Connection& connection,
                                                       const std::string& sql,
                                                       Parameters parameters) {
  std::vector<CollectionHead> heads;
  WK_RETURN_IF_ERROR(connection.Query(sql, parameters, [&](const Row& row) {
    heads.push_back({.name = std::string(row.Bytes(0)),
                     .version = {row.Integer(1), row.Integer(2), row.Integer(3)},
                     .size = row.Integer(5),
                     .points = row.Integer(6),
                     .expired_points = row.Integer(7)});
    if (DecodeSettings(row.Bytes(4), heads.back())) return absl::OkStatus();
    return absl::FailedPreconditionError(
        absl::StrCat("collection ", core::Quoted(row.Bytes(0)),
                     " has a setting that only a newer Warpkin knows"));
  }));
  return heads;
}

absl::StatusOr<std::optional<CollectionHead>> QueryHead(Connection& connection,
                                                        const std::string& sql,
                                                        Parameters parameters) {
  WK_ASSIGN_OR_RETURN(auto heads, QueryHeads(connection, sql, parameters));
  if (heads.empty()) return std::nullopt;
  return std::move(heads.front());
}

}  // namespace

absl::StatusOr<std::optional<CollectionHead>> ReadHead(Connection& connection,
                                                       std::string_view name) {
  return QueryHead(connection, absl::StrCat(kHeadsSql, "WHERE name = $1"), {name});
}

absl::StatusOr<std::vector<CollectionHead>> ReadHeads(Connection& connection) {
  return QueryHeads(connection, absl::StrCat(kHeadsSql, "ORDER BY name"), {});
}

absl::StatusOr<std::optional<CollectionHead>> ReadHeadAt(Connection& connection,
                                                         std::string_view name,
                                                         const VersionId& version) {
  return QueryHead(connection, kHeadAtSql, {name, version.key, version.sequence, version.token});
}

absl::StatusOr<std::vector<int64_t>> ReadSequences(Connection& connection, int64_t key, int64_t low,
                                                   int64_t high) {
  return connection.Integers(
      "SELECT sequence FROM commits WHERE key = $1 AND sequence > $2 AND sequence <= $3",
      {key, low, high});
}

absl::Status WriteHead(Connection& connection, const CollectionHead& head) {
  const VersionId& version = head.version;
  return connection.Run(
      kWriteHeadSql, {head.name, version.key, version.sequence, version.token, EncodeSettings(head),
                      head.size, head.points, head.expired_points, head.EstimateBytes()});
}

}  // namespace warpkin::server::postgres
