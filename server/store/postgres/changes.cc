#include "server/store/postgres/changes.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/index/snapshot.h"
#include "core/series/validate.h"
#include "server/store/postgres/heads.h"
#include "server/store/postgres/pieces.h"
#include "server/store/postgres/rows.h"
#include "server/store/postgres/schema.h"

namespace warpkin::server::postgres {
namespace {

std::string Select(const std::string& columns, const std::string& table,
                   const std::string& condition) {
  return absl::StrCat("SELECT ", columns, " FROM ", table, " WHERE ", condition);
}

class ChangesReader {
 public:
  ChangesReader(Connection& connection, const ChangesRequest& request, CollectionHead head)
      : connection_(connection), request_(request), changes_{std::move(head)} {}

  absl::StatusOr<Changes> Read() && {
    WK_RETURN_IF_ERROR(ChooseRows());
    WK_RETURN_IF_ERROR(kind() == CollectionKind::kSeries ? ReadSeries() : ReadRecordings());
    if (!left_.empty()) {
      for (const core::SeriesPtr& series : changes_.series) left_.erase(series->id);
      for (const auto& recording : changes_.recordings) left_.erase(recording->metadata().id);
    }
    for (const auto& [id, generation] : left_) changes_.removed.push_back(id);
    return std::move(changes_);
  }

 private:
  struct Growing {
    RecordingBuilder builder;
    int64_t generation = 0;  // 0 if its own row has not changed, so that it has had only one.
  };

  CollectionKind kind() const { return changes_.head.kind; }
  bool forwards() const { return request_.from && request_.from->sequence < request_.to.sequence; }
  absl::Status Admit(size_t bytes) const {
    return request_.admit ? request_.admit(bytes) : absl::OkStatus();
  }
  std::string Between(const char* column) const {
    return ShardIn(request_.to.key, request_.shard, column, sequences_);
  }

  // Sets `entering_`, and reads `left_`.
  absl::Status ChooseRows() {
    const VersionId& to = request_.to;
    if (!request_.from) {
      entering_ = ShardAt(to.key, request_.shard, to.sequence);
      return absl::OkStatus();
    }
    const auto [low, high] = std::minmax(request_.from->sequence, to.sequence);
    WK_ASSIGN_OR_RETURN(sequences_, ReadSequences(connection_, to.key, low, high));
    const std::string born = absl::StrCat(Between("born"), " AND ", AliveAt(high));
    const std::string died = absl::StrCat(Between("died"), " AND ", AliveAt(low));
    entering_ = forwards() ? born : died;
    const char* columns = kind() == CollectionKind::kSeries ? "id, NULL::bigint" : "id, generation";
    const auto note = [&](const Row& row) {
      left_.emplace(row.Bytes(0), row.Integer(1));
      return absl::OkStatus();
    };
    return connection_.CopyOut(Select(columns, TableOf(kind()), forwards() ? died : born), note);
  }

  absl::Status ReadSeries() {
    return connection_.CopyOut(Select(kSeriesColumns, "series", entering_), [&](const Row& row) {
      WK_ASSIGN_OR_RETURN(core::SeriesPtr series, SeriesIn(row));
      const int compared = changes_.head.settings.ComparedLength(series->values.length());
      changes_.series.push_back(std::move(series));
      if (left_.contains(changes_.series.back()->id)) return absl::OkStatus();
      return Admit(core::Snapshot::MemoryBytesToAdd(*changes_.series.back(), compared));
    });
  }

  absl::Status ReadRecordings() {
    const auto enter = [&](const Row& row) { return Enter(row); };
    WK_RETURN_IF_ERROR(
        connection_.CopyOut(Select(kRecordingColumns, "recordings", entering_), enter));
    if (forwards()) return Grow();
    if (request_.from) WK_RETURN_IF_ERROR(EnterThoseThatGrew());
    WK_ASSIGN_OR_RETURN(changes_.recordings,
                        ReadPoints(connection_, entered_, request_.to.sequence, request_.admit));
    return absl::OkStatus();
  }

  absl::Status Enter(const Row& row) {
    WK_ASSIGN_OR_RETURN(RecordingRow recording, RecordingIn(row));
    entered_.push_back({std::move(recording.empty), recording.generation});
    return absl::OkStatus();
  }

  // A recording cannot be taken back to an earlier version, so it is read anew.
  absl::Status EnterThoseThatGrew() {
    absl::flat_hash_set<std::string> grown;
    WK_RETURN_IF_ERROR(
        connection_.CopyOut(Select("id", "pieces", Between("born")), [&](const Row& row) {
          grown.emplace(row.Bytes(0));
          return absl::OkStatus();
        }));
    for (const WantedPoints& entered : entered_) grown.erase(entered.empty.metadata().id);
    const std::vector<std::string_view> ids(grown.begin(), grown.end());
    const std::string rows = ByIds("recordings", kRecordingColumns,
                                   "born + 0 <= $4 AND (died IS NULL OR died + 0 > $4)");
    return connection_.Query("SELECT found.* FROM" + rows,
                             {request_.to.key, HashesOf(ids), ids, request_.to.sequence},
                             [&](const Row& row) { return Enter(row); });
  }

  // Adds the new pieces to the recordings that the caller has, and to those that are new.
  absl::Status Grow() {
    for (const WantedPoints& entered : entered_) {
      const core::Metadata& metadata = entered.empty.metadata();
      core::Recording start = entered.empty;
      const auto left = left_.find(metadata.id);
      if (left != left_.end() && left->second == entered.generation) {
        WK_ASSIGN_OR_RETURN(const core::RecordingPtr relabelled, Find(metadata.id));
        start = relabelled->WithMetadata(metadata);
      }
      growing_.emplace(metadata.id, Growing{RecordingBuilder(start), entered.generation});
    }
    const std::string pieces = Select(kPieceColumns, "pieces", Between("born"));
    WK_RETURN_IF_ERROR(connection_.CopyOut(pieces + " ORDER BY stop, start",
                                           [&](const Row& row) { return AddPiece(row); }));
    for (auto& [id, growing] : growing_) {
      WK_ASSIGN_OR_RETURN(changes_.recordings.emplace_back(), std::move(growing.builder).Finish());
    }
    return absl::OkStatus();
  }

  // It passes over the pieces of generations that are gone by the end.
  absl::Status AddPiece(const Row& row) {
    WK_ASSIGN_OR_RETURN(const Piece piece, Piece::In(row));
    const std::string id(piece.id);
    auto growing = growing_.find(id);
    if (growing == growing_.end()) {
      const core::RecordingPtr held = left_.contains(id) ? nullptr : request_.find(id);
      if (!held) return absl::OkStatus();
      growing = growing_.emplace(id, Growing{RecordingBuilder(*held)}).first;
    }
    const int64_t generation = growing->second.generation;
    if (generation != 0 && generation != piece.generation) return absl::OkStatus();
    if (!left_.contains(id)) WK_RETURN_IF_ERROR(Admit(piece.points.size()));
    return growing->second.builder.Add(piece);
  }

  absl::StatusOr<core::RecordingPtr> Find(std::string_view id) const {
    if (core::RecordingPtr held = request_.find(id)) return held;
    return absl::OutOfRangeError("the earlier version lacks recording " + core::Quoted(id));
  }

  Connection& connection_;
  const ChangesRequest& request_;
  Changes changes_;
  std::vector<int64_t> sequences_;  // Of the commits between the two versions.
  std::string entering_;            // Chooses the rows that only the version `to` has.
  absl::flat_hash_map<std::string, int64_t> left_;  // The generations of those only `from` has.
  std::vector<WantedPoints> entered_;
  absl::flat_hash_map<std::string, Growing> growing_;
};

}  // namespace

absl::Status BeginSnapshot(Connection& connection) {
  return connection.RunScript("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
}

absl::StatusOr<Changes> ReadChanges(Connection& connection, const ChangesRequest& request) {
  const std::string& name = request.collection;
  WK_ASSIGN_OR_RETURN(auto head, ReadHeadAt(connection, name, request.to));
  if (!head) {
    return absl::AbortedError(
        absl::StrCat("collection ", core::Quoted(name),
                     " has changed too much since the call began; try again"));
  }
  if (request.from) {
    WK_ASSIGN_OR_RETURN(const auto earlier, ReadHeadAt(connection, name, *request.from));
    if (!earlier) return absl::OutOfRangeError("the store lacks the version to start from");
  }
  return ChangesReader(connection, request, *std::move(head)).Read();
}

}  // namespace warpkin::server::postgres
