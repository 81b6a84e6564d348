#include "client/base/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "common/printable.h"
#include "common/status_macros.h"
#include "fmt/core.h"

namespace warpkin {
namespace {

namespace fs = std::filesystem;

std::atomic<const char*> current_draft = nullptr;

bool SyncFolderOf(const fs::path& file) {
  const int folder = open(file.parent_path().c_str(), O_RDONLY | O_DIRECTORY);
  if (folder < 0) return false;
  const bool synced = fsync(folder) == 0;
  close(folder);
  return synced;
}

}  // namespace

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Open(const std::string& path,
                                                             Permissions permissions) {
  std::unique_ptr<OutputFile> file(new OutputFile(path));
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  if (path == "-") {
    file->stream_ = stdout;
  } else if (path.empty() || (fs::exists(old) && !fs::is_regular_file(old))) {
    file->stream_ = std::fopen(path.c_str(), "wb");
  } else {
    // Through any symbolic link, so that its target is replaced and not the link.
    const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
    if (error) return absl::ErrnoToStatus(error.value(), "cannot write " + path);
    file->path_ = target;
    file->draft_path_ = target.parent_path() /
                        fmt::format(".{:.100}.{}.part", target.filename().string(), getpid());
    current_draft = file->draft_path_.c_str();
    file->stream_ = std::fopen(file->draft_path_.c_str(), "wbx");
    if (fs::exists(old) && permissions == Permissions::kKept) {
      fs::permissions(file->draft_path_, old.permissions(), error);
    }
  }
  if (file->stream_ == nullptr) return file->Failure();
  file->terminal_ = isatty(fileno(file->stream_)) != 0;
  return file;
}

OutputFile::~OutputFile() {
  const char* own = draft_path_.c_str();
  current_draft.compare_exchange_strong(own, nullptr);
  if (stream_ == nullptr || stream_ == stdout) return;
  std::fclose(stream_);
  if (!draft_path_.empty()) unlink(draft_path_.c_str());
}

absl::Status OutputFile::Write(std::string_view bytes) {
  std::string printable;
  if (terminal_) {
    printable = Printable(bytes, kLayoutCharacters);
    bytes = printable;
  }
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) return Failure();
  return absl::OkStatus();
}

absl::Status OutputFile::Commit() {
  if (std::fflush(stream_) != 0 || std::ferror(stream_) != 0) return Failure();
  if (draft_path_.empty()) return absl::OkStatus();
  const bool placed = fsync(fileno(stream_)) == 0 &&
                      std::rename(draft_path_.c_str(), path_.c_str()) == 0 && SyncFolderOf(path_);
  return placed ? absl::OkStatus() : Failure();
}

absl::Status OutputFile::Failure() const {
  const int error = errno;
  return absl::ErrnoToStatus(error, "cannot write " + path_);
}

absl::Status WriteFile(const std::string& path, std::string_view bytes) {
  WK_ASSIGN_OR_RETURN(const std::unique_ptr<OutputFile> file, OutputFile::Open(path));
  WK_RETURN_IF_ERROR(file->Write(bytes));
  return file->Commit();
}

void RemoveDraftFile() {
  if (const char* draft = current_draft) unlink(draft);
}

}  // namespace warpkin
