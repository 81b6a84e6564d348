#include "server/store/sqlite/relabels.h"

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/store/sqlite/load.h"

namespace warpkin::server {

absl::Status RelabelSeries(Connection& connection, const CollectionRow& collection,
                           std::span<const core::Metadata> entries) {
  WK_ASSIGN_OR_RETURN(
      Statement put,
      connection.Prepare("REPLACE INTO " + collection.relabels_table() + " VALUES (?,?,?,?)"));
  for (const core::Metadata& entry : entries) {
    WK_RETURN_IF_ERROR(put.RunWithChecksum({entry.id, entry.label, Blob{EncodeTags(entry.tags)}}));
  }
  return absl::OkStatus();
}

absl::Status RelabelRecordings(Connection& connection, const CollectionRow& collection,
                               std::span<const core::Metadata> entries) {
  const std::string table = collection.recordings_table();
  WK_ASSIGN_OR_RETURN(Statement row,
                      connection.Prepare("SELECT * FROM " + table + " WHERE id = ?"));
  WK_ASSIGN_OR_RETURN(Statement update,
                      connection.Prepare("UPDATE " + table +
                                         " SET label = ?, tags = ?, checksum = ? WHERE id = ?"));
  for (const core::Metadata& entry : entries) {
    row.Bind({entry.id});
    WK_ASSIGN_OR_RETURN(const bool found, row.Next());
    if (!found) continue;
    if (!row.Intact()) {
      return absl::DataLossError("recording " + core::Quoted(entry.id) + " is damaged");
    }
    const std::string tags = EncodeTags(entry.tags);
    const int64_t checksum = row.ChecksumWith({entry.id, entry.label, Blob{tags}});
    WK_RETURN_IF_ERROR(update.Run({entry.label, Blob{tags}, checksum, entry.id}));
  }
  return absl::OkStatus();
}

absl::Status ForgetRelabels(Connection& connection, const CollectionRow& collection, size_t count,
                            absl::FunctionRef<std::string_view(size_t)> id_at) {
  const std::string table = collection.relabels_table();
  WK_ASSIGN_OR_RETURN(const int64_t any,
                      connection.Integer("SELECT EXISTS (SELECT 1 FROM " + table + ")"));
  if (any == 0) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(Statement remove,
                      connection.Prepare("DELETE FROM " + table + " WHERE id = ?"));
  for (size_t i = 0; i < count; ++i) WK_RETURN_IF_ERROR(remove.Run({id_at(i)}));
  return absl::OkStatus();
}

absl::StatusOr<absl::flat_hash_map<std::string, core::Metadata>> ReadRelabels(
    Connection& connection, const CollectionRow& collection, std::vector<std::string>& damaged) {
  absl::flat_hash_map<std::string, core::Metadata> relabels;
  WK_ASSIGN_OR_RETURN(Statement row,
                      connection.Prepare("SELECT * FROM " + collection.relabels_table()));
  WK_RETURN_IF_ERROR(ForEachRow(row, [&] {
    const std::string id(row.Bytes(kIdColumn));
    std::optional<core::Tags> tags = DecodeTags(row.Bytes(kTagsColumn));
    if (tags && row.Intact()) {
      relabels[id] = {id, std::string(row.Bytes(kLabelColumn)), *std::move(tags)};
    } else {
      damaged.push_back(absl::StrCat("the changed label and tags of series ", core::Quoted(id),
                                     " of collection ", core::Quoted(collection.name)));
    }
    return absl::OkStatus();
  }));
  return relabels;
}

}  // namespace warpkin::server
