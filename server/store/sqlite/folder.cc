#include "server/store/sqlite/folder.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/store/sqlite/format.h"
#include "server/store/sqlite/sqlite_store.h"

namespace warpkin::server {
namespace {

namespace fs = std::filesystem;

// No temporary files, so that the data folder is the only place that must be writable.
constexpr char kConnectionSql[] = R"(
PRAGMA synchronous = EXTRA;
PRAGMA fullfsync = ON;
PRAGMA secure_delete = OFF;
PRAGMA cell_size_check = ON;
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -8192;)";

absl::Status SystemError(const char* action) {
  return absl::FailedPreconditionError(
      absl::StrCat("cannot ", action, ": ", std::generic_category().message(errno)));
}

absl::Status SyncFolder(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return SystemError("open it");
  const absl::Cleanup closer = [&] { close(descriptor); };
  return fsync(descriptor) == 0 ? absl::OkStatus() : SystemError("sync it");
}

// A folder outlasts a power cut only once its parent is synced.
absl::Status CreateFolder(const fs::path& path) {
  if (access(path.c_str(), F_OK) == 0) return absl::OkStatus();
  WK_RETURN_IF_ERROR(CreateFolder(path.parent_path()));
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) return SystemError("create it");
  return SyncFolder(path.parent_path());
}

absl::Status CheckFormat(int64_t application, int64_t version) {
  if (application != kApplicationId || version < 1) {
    return absl::DataLossError(std::string(kStoreFileName) + " is damaged or not a Warpkin store");
  }
  if (version > kFormatVersion) {
    return absl::FailedPreconditionError(absl::StrCat("its store has format ", version,
                                                      " and this Warpkin reads format ",
                                                      kFormatVersion, "; use a newer one"));
  }
  return absl::OkStatus();
}

// Reads the file's header without SQLite, which would create files beside it.
absl::Status CheckHeader(const fs::path& file) {
  constexpr size_t kVersionWord = 15;
  constexpr size_t kApplicationWord = 17;
  std::array<uint32_t, kApplicationWord + 1> words{};
  std::ifstream stream(file, std::ios::binary);
  if (!stream) return SystemError("read its store");
  stream.read(reinterpret_cast<char*>(words.data()), sizeof words);
  return CheckFormat(ntohl(words[kApplicationWord]), ntohl(words[kVersionWord]));
}

}  // namespace

absl::StatusOr<Folder> Folder::Lock(const fs::path& path) {
  std::error_code error;
  fs::path absolute = fs::absolute(path, error);
  if (error) return absl::InvalidArgumentError(error.message());
  WK_RETURN_IF_ERROR(CreateFolder(absolute));
  const int descriptor = open(absolute.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return SystemError("open it");
  Folder folder(std::move(absolute), descriptor);
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) return folder;
  if (errno != EWOULDBLOCK) return SystemError("lock it");
  return absl::FailedPreconditionError("it is in use by another server");
}

Folder::~Folder() {
  if (descriptor_ >= 0) close(descriptor_);
}

fs::path Folder::store_file() const { return path_ / kStoreFileName; }

void Folder::RemoveStagingFile() const {
  unlink(staging_file().c_str());
  unlink((staging_file().native() + "-journal").c_str());
}

// The store file appears whole or not at all, so an empty one is always damage.
absl::Status Folder::CreateStore() const {
  if (FileBytes(log_file()) > 0 || FileBytes(journal_file()) > 0) {
    return absl::DataLossError(std::string(kStoreFileName) + " is missing, but its log is there");
  }
  RemoveStagingFile();
  WK_ASSIGN_OR_RETURN(auto connection, Connection::Open(staging_file(), Connection::Mode::kCreate));
  WK_RETURN_IF_ERROR(connection->RunScript("PRAGMA synchronous = FULL;" + NewStoreSql()));
  connection.reset();
  if (rename(staging_file().c_str(), store_file().c_str()) != 0) return SystemError("write to it");
  return SyncFolder(path_);
}

absl::StatusOr<std::unique_ptr<Connection>> Folder::OpenStore() const {
  if (access(path_.c_str(), W_OK | X_OK) != 0) return SystemError("write to it");
  if (access(store_file().c_str(), F_OK) != 0 && errno == ENOENT) WK_RETURN_IF_ERROR(CreateStore());
  WK_RETURN_IF_ERROR(CheckHeader(store_file()));
  WK_ASSIGN_OR_RETURN(auto connection, Connection::Open(store_file(), Connection::Mode::kWrite));

  // The log may hold a later header than the file.
  connection->KeepLogOnClose(true);
  WK_ASSIGN_OR_RETURN(const int64_t application, connection->Integer("PRAGMA application_id"));
  WK_ASSIGN_OR_RETURN(const int64_t version, connection->Integer("PRAGMA user_version"));
  WK_RETURN_IF_ERROR(CheckFormat(application, version));
  WK_RETURN_IF_ERROR(connection->RunScript(kConnectionSql));
  WK_RETURN_IF_ERROR(connection->UseLog(true));
  RemoveStagingFile();
  return connection;
}

int64_t FileBytes(const fs::path& file) {
  std::error_code error;
  const auto bytes = fs::file_size(file, error);
  return error ? 0 : static_cast<int64_t>(bytes);
}

}  // namespace warpkin::server
