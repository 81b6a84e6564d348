#include "server/store/sqlite/backup_file.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <set>
#include <span>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/status_macros.h"
#include "common/utf8.h"
#include "core/series/validate.h"
#include "server/store/sqlite/folder.h"
#include "server/store/sqlite/load.h"
#include "server/store/sqlite/removals.h"
#include "server/store/sqlite/scratch_folder.h"
#include "server/store/sqlite/upgrade.h"

namespace warpkin::server {
namespace {

constexpr uintmax_t kBytesToLeaveFree = 64 << 20;
constexpr int64_t kRowsAtOnce = 1 << 20;
constexpr int64_t kMaxPosition = int64_t{1} << 60;

// Faults of the caller's file, as against those of this machine.
absl::Status AboutTheFile(const absl::Status& status) {
  if (!absl::IsDataLoss(status) && !absl::IsInvalidArgument(status) && !absl::IsInternal(status)) {
    return status;
  }
  return absl::InvalidArgumentError(absl::StrCat("the backup cannot be used: ", status.message()));
}

absl::Status Save(const Folder& folder, BackupFile::Source source) {
  std::ofstream file(folder.store_file(), std::ios::binary);
  while (true) {
    WK_ASSIGN_OR_RETURN(const std::string_view bytes, source());
    if (bytes.empty()) break;
    std::error_code unknown;  // Then the space counts as unlimited.
    const uintmax_t room = std::filesystem::space(folder.path(), unknown).available;
    if (room < bytes.size() + kBytesToLeaveFree) file.setstate(std::ios::badbit);
    if (!file.write(bytes.data(), std::ssize(bytes))) break;
  }
  file.close();
  if (file) return absl::OkStatus();
  return absl::ResourceExhaustedError("the server's disk has no room for a copy of the backup");
}

// Views, triggers and the expressions of columns and indexes are programs.
absl::Status RequirePlainTables(Connection& connection) {
  const std::set<std::string> programs = {"AS", "CHECK", "COLLATE", "DEFAULT", "REFERENCES"};
  WK_ASSIGN_OR_RETURN(Statement row,
                      connection.Prepare("SELECT name, sql FROM sqlite_schema WHERE sql NOT NULL"));
  return ForEachRow(row, [&] {
    std::string sql = absl::AsciiStrToUpper(std::string(row.Bytes(1)));
    const bool is_table = sql.starts_with("CREATE TABLE ");
    std::ranges::replace_if(sql, [](char c) { return !absl::ascii_isalpha(c); }, ' ');
    const std::vector<std::string> words = absl::StrSplit(sql, ' ');
    const auto is_program = [&](const std::string& word) { return programs.contains(word); };
    if (is_table && std::ranges::none_of(words, is_program)) return absl::OkStatus();
    return absl::InvalidArgumentError(core::Quoted(row.Bytes(0)) + " is no table of a store");
  });
}

absl::Status ValidateText(const core::Metadata& metadata) {
  bool sound = IsUtf8(metadata.id) && IsUtf8(metadata.label);
  for (const auto& [key, value] : metadata.tags) {
    const auto* text = std::get_if<std::string>(&value);
    sound = sound && IsUtf8(key) && (text == nullptr || IsUtf8(*text));
  }
  if (sound) return absl::OkStatus();
  return absl::InvalidArgumentError(core::Quoted(metadata.id) + " has text that is not UTF-8");
}

absl::Status Validate(const core::Settings& settings) {
  WK_RETURN_IF_ERROR(core::ValidateSettings(settings));
  WK_RETURN_IF_ERROR(core::Resolve(settings, {}).status());
  if (std::ranges::all_of(settings.channel_names, IsUtf8)) return absl::OkStatus();
  return absl::InvalidArgumentError("the name of a channel is not UTF-8");
}

absl::Status Validate(const core::Series& series, const core::Settings& settings) {
  WK_RETURN_IF_ERROR(core::ValidateSeries(series));
  WK_RETURN_IF_ERROR(ValidateText(series));
  const bool has_length = settings.length > 0 || settings.lengths == core::Lengths::kNative;
  if (has_length && series.values.channels == settings.channels) return absl::OkStatus();
  return absl::InvalidArgumentError("series " + core::Quoted(series.id) +
                                    " does not fit its collection's settings");
}

absl::Status Validate(const core::Recording& recording, const core::Settings& settings) {
  WK_RETURN_IF_ERROR(core::ValidateMetadata(recording.metadata()));
  WK_RETURN_IF_ERROR(ValidateText(recording.metadata()));
  bool sound = recording.channels() == settings.channels && recording.first() >= 0 &&
               recording.first() < kMaxPosition && recording.expired_time() < HUGE_VAL;
  const auto is_valid = [](double value) { return std::isnan(value) || core::InRange(value); };
  const int64_t step = (1 << 16) / recording.channels();
  for (int64_t start = recording.first(); sound && start < recording.length(); start += step) {
    const auto count = static_cast<int>(std::min(step, recording.length() - start));
    sound = std::ranges::all_of(recording.Read(start, count).data, is_valid);
  }
  if (sound) return absl::OkStatus();
  return absl::InvalidArgumentError("recording " + core::Quoted(recording.metadata().id) +
                                    " has channels, positions or values that no write makes");
}

absl::Status Validate(const Contents& contents) {
  if (!contents.damaged.empty())
    return absl::DataLossError(contents.damaged.front() + " is damaged");
  const StoredCollection& some = contents.intact;
  for (const auto& series : some.series) WK_RETURN_IF_ERROR(Validate(*series, some.settings));
  for (const auto& one : some.recordings) WK_RETURN_IF_ERROR(Validate(*one, some.settings));
  return absl::OkStatus();
}

class SqliteBackupFile final : public BackupFile {
 public:
  SqliteBackupFile(ScratchFolder scratch, Folder folder)
      : scratch_(std::move(scratch)), folder_(std::move(folder)) {}

  absl::Status Open(const core::Interruption& interruption) {
    WK_ASSIGN_OR_RETURN(connection_, folder_.OpenStore());
    connection_->StopWhen([interruption] { return interruption && !interruption().ok(); });
    WK_RETURN_IF_ERROR(
        connection_->RunScript("PRAGMA trusted_schema = OFF; PRAGMA synchronous = OFF"));
    WK_RETURN_IF_ERROR(RequirePlainTables(*connection_));
    WK_RETURN_IF_ERROR(CheckStructure(*connection_, Indexes::kCheck));
    WK_RETURN_IF_ERROR(connection_->Begin());
    WK_RETURN_IF_ERROR(Upgrade(*connection_));
    WK_ASSIGN_OR_RETURN(const std::vector<Removal> removals, ReadRemovals(*connection_));
    for (std::span<const Removal> left = removals; !left.empty();) {
      WK_ASSIGN_OR_RETURN(const size_t done, CarryOut(*connection_, left, kRowsAtOnce));
      left = left.subspan(done);
    }
    WK_RETURN_IF_ERROR(connection_->Commit());
    WK_ASSIGN_OR_RETURN(rows_, ReadCollections(*connection_));
    std::ranges::sort(rows_, {}, &CollectionRow::name);
    if (std::ranges::adjacent_find(rows_, {}, &CollectionRow::name) != rows_.end()) {
      return absl::InvalidArgumentError("two of its collections have one name");
    }
    for (const CollectionRow& row : rows_) WK_RETURN_IF_ERROR(Validate(row.settings));
    return absl::OkStatus();
  }

  std::vector<StoredCollection> collections() const override {
    std::vector<StoredCollection> all;
    for (const CollectionRow& row : rows_) all.push_back({row.name, row.kind, row.settings});
    return all;
  }

  absl::StatusOr<std::vector<AppendReceipt>> Read(
      const std::string& name, size_t bytes_at_once,
      absl::FunctionRef<absl::Status(StoredCollection&)> take) override {
    const CollectionRow& row = *std::ranges::find(rows_, name, &CollectionRow::name);
    const auto hand_over = [&](Contents& contents) {
      WK_RETURN_IF_ERROR(Validate(contents));
      return take(contents.intact);
    };
    // The pieces of a recording lie all over its table, so each pass picks out some recordings.
    const size_t bytes = row.kind == CollectionKind::kSeries ? 0 : FileBytes(folder_.store_file());
    const auto passes = static_cast<int>(std::min<size_t>(kSlots, 1 + bytes / bytes_at_once));
    std::vector<AppendReceipt> receipts;
    for (int pass = 0; pass < passes; ++pass) {
      auto contents = ReadContents(*connection_, row, Receipts::kKeep,
                                   {{pass, passes}, bytes_at_once, hand_over});
      WK_RETURN_IF_ERROR(AboutTheFile(contents.ok() ? hand_over(*contents) : contents.status()));
      receipts = std::move(contents->receipts);
    }
    return receipts;
  }

 private:
  const ScratchFolder scratch_;
  const Folder folder_;
  std::unique_ptr<Connection> connection_;
  std::vector<CollectionRow> rows_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<BackupFile>> BackupFile::Receive(
    const std::filesystem::path& parent, Source source, const core::Interruption& interruption) {
  WK_ASSIGN_OR_RETURN(ScratchFolder scratch, ScratchFolder::Make(parent));
  WK_ASSIGN_OR_RETURN(Folder folder, Folder::Lock(scratch.path()));
  WK_RETURN_IF_ERROR(Save(folder, source));
  auto file = std::make_unique<SqliteBackupFile>(std::move(scratch), std::move(folder));
  WK_RETURN_IF_ERROR(AboutTheFile(file->Open(interruption)));
  return file;
}

}  // namespace warpkin::server
