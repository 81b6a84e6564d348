#include "server/store/sqlite/load.h"

#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/store/sqlite/receipts.h"
#include "server/store/sqlite/relabels.h"

namespace warpkin::server {
namespace {

// Many small appends are joined up to this size before they reach the recording.
constexpr size_t kValuesInBatch = 1 << 20;

// Nothing if the row is damaged.
std::optional<core::Metadata> ReadMetadata(const Statement& row) {
  if (!row.Intact() || row.Integer(kChannelsColumn) < 1) return std::nullopt;
  std::optional<core::Tags> tags = DecodeTags(row.Bytes(kTagsColumn));
  if (!tags) return std::nullopt;
  return core::Metadata{std::string(row.Bytes(kIdColumn)), std::string(row.Bytes(kLabelColumn)),
                        *std::move(tags)};
}

void NoteDamage(const char* noun, const Statement& row, Contents& contents) {
  contents.damaged.push_back(absl::StrCat(noun, " ", core::Quoted(row.Bytes(kIdColumn)),
                                          " of collection ", core::Quoted(contents.intact.name)));
}

absl::Status ReadSeries(Connection& connection, const CollectionRow& collection,
                        Contents& contents) {
  WK_ASSIGN_OR_RETURN(auto relabels, ReadRelabels(connection, collection, contents.damaged));
  WK_ASSIGN_OR_RETURN(Statement row,
                      connection.Prepare("SELECT * FROM " + collection.series_table()));
  return ForEachRow(row, [&] {
    if (std::optional<core::Metadata> metadata = ReadMetadata(row)) {
      if (auto relabel = relabels.extract(metadata->id)) metadata = std::move(relabel.mapped());
      core::Values values{.channels = static_cast<int>(row.Integer(kChannelsColumn))};
      AppendNumbers(row.Bytes(kSeriesPointsColumn), values.data);
      contents.intact.series.push_back(
          std::make_shared<core::Series>(core::Series{*std::move(metadata), std::move(values)}));
    } else {
      NoteDamage("series", row, contents);
    }
    return absl::OkStatus();
  });
}

// Puts a recording together from its pieces, taken in order.
class RecordingBuilder {
 public:
  explicit RecordingBuilder(core::Recording empty)
      : recording_(std::move(empty)), channels_(static_cast<size_t>(recording_.channels())) {}

  void Add(const Statement& piece) {
    intact_ = intact_ && piece.Intact() &&
              piece.Integer(kStartColumn) == recording_.length() + std::ssize(channels_.front());
    if (!intact_) return;
    const std::string_view points = piece.Bytes(kPiecePointsColumn);
    const size_t channel_bytes = points.size() / channels_.size();
    for (size_t i = 0; i < channels_.size(); ++i) {
      AppendNumbers(points.substr(i * channel_bytes, channel_bytes), channels_[i]);
    }
    AppendNumbers(piece.Bytes(kTimesColumn), times_);
    if (channels_.front().size() * channels_.size() >= kValuesInBatch) Flush();
  }

  // Null if a piece was damaged or missing.
  core::RecordingPtr Finish(int64_t length) && {
    Flush();
    if (!intact_ || recording_.length() != length) return nullptr;
    return std::make_shared<core::Recording>(std::move(recording_));
  }

 private:
  void Flush() {
    if (channels_.front().empty()) return;
    core::Values values{.channels = recording_.channels()};
    for (std::vector<double>& channel : channels_) {
      values.data.insert(values.data.end(), channel.begin(), channel.end());
      channel.clear();
    }
    absl::StatusOr<core::Recording> grown = recording_.Appended(values.view(), times_);
    times_.clear();
    intact_ = intact_ && grown.ok();
    if (intact_) recording_ = *std::move(grown);
  }

  core::Recording recording_;
  std::vector<std::vector<double>> channels_;
  std::vector<double> times_;
  bool intact_ = true;
};

// Null if the recording is damaged.
absl::StatusOr<core::RecordingPtr> ReadRecording(const Statement& row, Statement& piece) {
  const std::optional<core::Metadata> metadata = ReadMetadata(row);
  const std::optional<core::Clock> clock = kClockNames.Decode(row.Bytes(kClockColumn));
  if (!metadata || !clock) return nullptr;
  RecordingBuilder builder({*metadata, static_cast<int>(row.Integer(kChannelsColumn)), *clock});
  piece.Bind({metadata->id});
  WK_RETURN_IF_ERROR(ForEachRow(piece, [&] {
    builder.Add(piece);
    return absl::OkStatus();
  }));
  return std::move(builder).Finish(row.Integer(kLengthColumn));
}

absl::Status ReadRecordings(Connection& connection, const CollectionRow& collection,
                            Contents& contents) {
  WK_ASSIGN_OR_RETURN(Statement row,
                      connection.Prepare("SELECT * FROM " + collection.recordings_table()));
  WK_ASSIGN_OR_RETURN(Statement piece,
                      connection.Prepare("SELECT * FROM " + collection.pieces_table() +
                                         " WHERE id = ? ORDER BY start"));
  return ForEachRow(row, [&]() -> absl::Status {
    WK_ASSIGN_OR_RETURN(core::RecordingPtr recording, ReadRecording(row, piece));
    if (recording) {
      contents.intact.recordings.push_back(std::move(recording));
    } else {
      NoteDamage("recording", row, contents);
    }
    return absl::OkStatus();
  });
}

absl::Status ReadReceipts(Connection& connection, const CollectionRow& collection,
                          Receipts receipts, Contents& contents) {
  WK_ASSIGN_OR_RETURN(Statement row,
                      connection.Prepare("SELECT * FROM " + collection.receipts_table()));
  return ForEachRow(row, [&] {
    std::optional<AppendReceipt> receipt = ReceiptIn(row);
    if (!receipt) {
      contents.damaged.push_back("the token of an append to collection " +
                                 core::Quoted(collection.name));
    } else if (receipts == Receipts::kKeep) {
      contents.receipts.push_back(*std::move(receipt));
    }
    return absl::OkStatus();
  });
}

}  // namespace

absl::StatusOr<std::vector<CollectionRow>> ReadCollections(Connection& connection) {
  std::vector<CollectionRow> collections;
  WK_ASSIGN_OR_RETURN(Statement row, connection.Prepare("SELECT * FROM collections"));
  WK_RETURN_IF_ERROR(ForEachRow(row, [&]() -> absl::Status {
    WK_ASSIGN_OR_RETURN(CollectionRow collection, ReadCollectionRow(row));
    collections.push_back(std::move(collection));
    return absl::OkStatus();
  }));
  return collections;
}

absl::StatusOr<Contents> ReadContents(Connection& connection, const CollectionRow& collection,
                                      Receipts receipts) {
  Contents contents{.intact = {collection.name, collection.kind, collection.settings}};
  absl::Status status = collection.kind == CollectionKind::kSeries
                            ? ReadSeries(connection, collection, contents)
                            : ReadRecordings(connection, collection, contents);
  if (status.ok() && collection.kind == CollectionKind::kRecordings) {
    status = ReadReceipts(connection, collection, receipts, contents);
  }
  if (status.ok()) return contents;
  return absl::Status(status.code(), absl::StrCat("collection ", core::Quoted(collection.name),
                                                  ": ", status.message()));
}

absl::Status CheckStructure(Connection& connection, Indexes indexes) {
  WK_ASSIGN_OR_RETURN(Statement verdict,
                      connection.Prepare(indexes == Indexes::kCheck ? "PRAGMA integrity_check(1)"
                                                                    : "PRAGMA quick_check(1)"));
  WK_RETURN_IF_ERROR(verdict.Next().status());
  if (verdict.Bytes(0) == "ok") return absl::OkStatus();
  return absl::DataLossError("the store's file is damaged: " + core::Quoted(verdict.Bytes(0)));
}

}  // namespace warpkin::server
