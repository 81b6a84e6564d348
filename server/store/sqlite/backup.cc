#include "server/store/sqlite/backup.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

namespace warpkin::server {

absl::StatusOr<std::unique_ptr<Connection>> OpenReader(const Folder& folder,
                                                       const std::function<bool()>& stop) {
  WK_ASSIGN_OR_RETURN(auto reader, Connection::Open(folder.store_file(), Connection::Mode::kRead));
  WK_RETURN_IF_ERROR(reader->RunScript(
      "PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY; PRAGMA cell_size_check = ON"));
  reader->StopWhen(stop);
  return reader;
}

absl::Status StageBackup(const Folder& folder, const std::function<bool()>& stop) {
  const int64_t needed = FileBytes(folder.store_file());
  if (folder.FreeBytes() < needed) {
    return absl::ResourceExhaustedError(absl::StrCat("a backup needs ", (needed >> 20) + 1,
                                                     " MiB free on the disk of the data folder"));
  }
  WK_ASSIGN_OR_RETURN(const auto reader, OpenReader(folder, stop));
  folder.CreateStagingFile();
  return reader->Run("VACUUM INTO ?", {folder.staging_file().native()});
}

absl::Status SendStagedBackup(std::istream& copy,
                              const std::function<absl::Status(std::string_view)>& send,
                              const std::function<bool()>& stop) {
  constexpr size_t kBackupChunkBytes = 1 << 20;
  std::string chunk(kBackupChunkBytes, '\0');
  while (copy.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
    if (stop && stop()) return absl::CancelledError("the backup was stopped");
    WK_RETURN_IF_ERROR(send({chunk.data(), static_cast<size_t>(copy.gcount())}));
  }
  if (copy.bad() || !copy.eof()) return absl::UnavailableError("cannot read the staged backup");
  return absl::OkStatus();
}

}  // namespace warpkin::server
