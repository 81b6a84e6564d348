#include "server/store/sqlite/upgrade.h"

#include <charconv>
#include <cmath>
#include <initializer_list>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/store/sqlite/format.h"
#include "server/store/sqlite/load.h"

namespace warpkin::server {
namespace {

// A row of `collections` in format 1.
struct FormatOneCollection {
  int64_t key;
  std::string name;
  std::string kind;
  std::string measure;
  std::string window;
  std::string epsilon;  // Decimal text; empty for none.
  std::string gap;
  std::string normalize;
  std::string lengths;
  int64_t length;
  int64_t channels;
};

absl::StatusOr<std::vector<FormatOneCollection>> ReadFormatOne(Connection& connection) {
  std::vector<FormatOneCollection> collections;
  WK_ASSIGN_OR_RETURN(Statement row, connection.Prepare("SELECT * FROM collections"));
  WK_RETURN_IF_ERROR(ForEachRow(row, [&] {
    const auto text = [&](int column) { return std::string(row.Bytes(column)); };
    collections.push_back({.key = row.Integer(0),
                           .name = text(1),
                           .kind = text(2),
                           .measure = text(3),
                           .window = text(4),
                           .epsilon = text(5),
                           .gap = text(6),
                           .normalize = text(7),
                           .lengths = text(8),
                           .length = row.Integer(9),
                           .channels = row.Integer(10)});
    return row.Intact() ? absl::OkStatus() : DamagedSettings(collections.back().name);
  }));
  return collections;
}

absl::StatusOr<core::Tags> ParametersOf(const FormatOneCollection& old) {
  core::Tags parameters;
  for (const auto& [name, text] : {std::pair("epsilon", old.epsilon), std::pair("gap", old.gap)}) {
    if (text.empty()) continue;
    double number = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) {
      return DamagedSettings(old.name);
    }
    parameters.emplace_back(name, number);
  }
  return parameters;
}

// A damaged row gets no new checksum, and so stays damaged.
absl::Status UpgradeRecordings(Connection& connection, const CollectionRow& collection) {
  const std::string table = collection.recordings_table();
  WK_RETURN_IF_ERROR(connection.RunScript("ALTER TABLE " + table + " RENAME TO old_recordings;" +
                                          collection.RecordingsTablesSql() +
                                          collection.ReceiptsTableSql()));
  {
    WK_ASSIGN_OR_RETURN(Statement row, connection.Prepare("SELECT * FROM old_recordings"));
    WK_ASSIGN_OR_RETURN(Statement put, connection.Prepare("REPLACE INTO " + table +
                                                          " VALUES (?,?,?,?,?,?,?,?,?,?)"));
    WK_ASSIGN_OR_RETURN(Statement mark,
                        connection.Prepare("INSERT OR IGNORE INTO " + table + " (id) VALUES (?)"));
    WK_RETURN_IF_ERROR(ForEachRow(row, [&] {
      // The old checksum also serves as the incarnation, so that copies of a store upgrade alike.
      const int64_t checksum = row.Integer(kLengthColumn + 1);
      const std::initializer_list<Field> fields = {
          row.Bytes(kIdColumn),         row.Bytes(kLabelColumn), Blob{row.Bytes(kTagsColumn)},
          row.Integer(kChannelsColumn), row.Bytes(kClockColumn), row.Integer(kLengthColumn),
          /*first=*/int64_t{0},         EncodeNumber(-HUGE_VAL), checksum};
      if (row.Intact()) return put.RunWithChecksum(fields);
      return mark.Run({row.Bytes(kIdColumn)});
    }));
  }
  return connection.RunScript("DROP TABLE old_recordings");
}

// Series and pieces keep their rows and checksums.
absl::Status UpgradeFromFormatOne(Connection& connection) {
  WK_ASSIGN_OR_RETURN(const auto collections, ReadFormatOne(connection));
  WK_RETURN_IF_ERROR(connection.RunScript("DROP TABLE collections;" + CollectionsTableSql()));
  for (const FormatOneCollection& old : collections) {
    WK_ASSIGN_OR_RETURN(const core::Tags parameters, ParametersOf(old));
    WK_ASSIGN_OR_RETURN(
        Statement put,
        connection.Prepare("INSERT INTO collections VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?)"));
    const Blob no_channel_names;
    const Blob no_retention;
    WK_RETURN_IF_ERROR(put.RunWithChecksum(
        {old.key, old.name, old.kind, old.measure, old.window, Blob{EncodeTags(parameters)},
         old.normalize, old.lengths, old.length, old.channels, no_channel_names, no_retention,
         /*incarnation=*/int64_t{0}}));
    if (old.kind != "recordings") continue;
    WK_RETURN_IF_ERROR(UpgradeRecordings(connection, CollectionRow{old.key}));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<bool> NeedsUpgrade(Connection& connection) {
  WK_ASSIGN_OR_RETURN(const int64_t version, connection.Integer("PRAGMA user_version"));
  return version < kFormatVersion;
}

absl::Status Upgrade(Connection& connection) {
  WK_ASSIGN_OR_RETURN(const bool needed, NeedsUpgrade(connection));
  if (!needed) return absl::OkStatus();
  // With broken links between pages, a write could land on rows that are still sound.
  WK_RETURN_IF_ERROR(CheckStructure(connection, Indexes::kSkip));
  WK_RETURN_IF_ERROR(UpgradeFromFormatOne(connection));
  return connection.RunScript(absl::StrCat("PRAGMA user_version = ", kFormatVersion));
}

}  // namespace warpkin::server
