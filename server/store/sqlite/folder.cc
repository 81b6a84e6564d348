#include "server/store/sqlite/folder.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <limits>
#include <string>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/store/sqlite/format.h"
#include "server/store/sqlite/reserve.h"
#include "server/store/sqlite/sqlite_store.h"

namespace warpkin::server {
namespace {

namespace fs = std::filesystem;

// No temporary files, so that the data folder is the only place that must be writable.
constexpr char kConnectionSql[] = R"(
PRAGMA synchronous = EXTRA;
PRAGMA fullfsync = ON;
PRAGMA secure_delete = ON;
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

// The start of a store's file, as https://sqlite.org/fileformat.html describes it.
struct Header {
  // Reads it without SQLite, which would create files beside it.
  static absl::StatusOr<Header> Read(const fs::path& file) {
    Header header;
    std::ifstream stream(file, std::ios::binary);
    if (!stream) return SystemError("read its store");
    stream.read(reinterpret_cast<char*>(&header), sizeof header);
    return header;
  }

  // Whether it says that the file uses no log and was written once.
  bool sealed() const { return write_mode == 1 && ntohl(changes) == 1; }

  void Seal() {
    write_mode = read_mode = 1;
    changes = changes_at_last_size = htonl(1);
  }

  std::array<uint8_t, 18> unused_a{};
  uint8_t write_mode = 0;
  uint8_t read_mode = 0;
  uint32_t unused_b = 0;
  uint32_t changes = 0;
  std::array<uint32_t, 8> unused_c{};
  uint32_t version = 0;
  uint32_t unused_d = 0;
  uint32_t application = 0;
  std::array<uint32_t, 5> unused_e{};
  uint32_t changes_at_last_size = 0;
};
static_assert(sizeof(Header) == 96);

void CreatePrivateFile(const fs::path& file) {
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor >= 0) close(descriptor);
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

void Folder::CreateStagingFile() const {
  RemoveStagingFile();
  CreatePrivateFile(staging_file());
}

// SQLite gives the files that it creates the mode of the store's.
void Folder::MakeFilesPrivate() const {
  for (const char* suffix : {"", "-wal", "-shm", "-journal", "-commits"}) {
    std::error_code ignored;  // Most are missing, and only the owner may change the others.
    fs::permissions(store_file().native() + suffix, fs::perms::group_all | fs::perms::others_all,
                    fs::perm_options::remove, ignored);
  }
}

// SQLite would play a crashed store's log or journal into the backup that has taken its place.
absl::Status Folder::RequireNoOtherLog() const {
  // Starting the log journals one page, and that journal is never needed.
  const bool has_journal = FileBytes(journal_file()) >= 2 * kPageBytes;
  if (has_journal || FileBytes(log_file()) > 0) {
    const std::string log = (has_journal ? journal_file() : log_file()).filename();
    return absl::FailedPreconditionError(absl::StrCat(
        std::string(kStoreFileName), " is a backup, but ", log,
        " holds writes of the store that it replaced. To restore the backup, remove ", log));
  }
  unlink(journal_file().c_str());
  unlink(counter_file().c_str());
  return SyncFolder(path_);
}

void Folder::Seal() const {
  if (access(log_file().c_str(), F_OK) == 0 || FileBytes(journal_file()) > 0) return;
  unlink(counter_file().c_str());
  absl::StatusOr<Header> header = Header::Read(store_file());
  if (!header.ok() || header->changes != header->changes_at_last_size) return;
  if (!SyncFolder(path_).ok()) return;  // The log must not come back after a power cut.
  header->Seal();
  std::fstream(store_file(), std::ios::binary | std::ios::in | std::ios::out)
      .write(reinterpret_cast<const char*>(&*header), sizeof(Header));
}

int64_t Folder::FreeBytes() const {
  std::error_code unknown;  // Then the space counts as unlimited.
  return static_cast<int64_t>(std::min<uintmax_t>(fs::space(path_, unknown).available,
                                                  std::numeric_limits<int64_t>::max()));
}

absl::Status Folder::StartLog(Connection& connection) const {
  // A file that has changed to the log cannot even be read without room for the log's index.
  constexpr int64_t kRoomToStartLog = 8 * kPageBytes;
  WK_ASSIGN_OR_RETURN(const bool logged, connection.UsesLog());
  if (logged) return absl::OkStatus();
  return FreeBytes() < kRoomToStartLog ? DiskIsFull() : connection.UseLog(true);
}

// The store file appears whole or not at all, so an empty one is always damage.
absl::Status Folder::CreateStore() const {
  if (FileBytes(log_file()) > 0 || FileBytes(journal_file()) > 0) {
    return absl::DataLossError(std::string(kStoreFileName) + " is missing, but its log is there");
  }
  CreateStagingFile();
  WK_ASSIGN_OR_RETURN(auto connection, Connection::Open(staging_file(), Connection::Mode::kCreate));
  WK_RETURN_IF_ERROR(connection->RunScript("PRAGMA synchronous = FULL;" + NewStoreSql()));
  connection.reset();
  if (rename(staging_file().c_str(), store_file().c_str()) != 0) return SystemError("write to it");
  return SyncFolder(path_);
}

absl::StatusOr<std::unique_ptr<Connection>> Folder::OpenStore() const {
  if (access(path_.c_str(), W_OK | X_OK) != 0) return SystemError("write to it");
  if (access(store_file().c_str(), F_OK) != 0 && errno == ENOENT) WK_RETURN_IF_ERROR(CreateStore());
  WK_ASSIGN_OR_RETURN(const Header header, Header::Read(store_file()));
  WK_RETURN_IF_ERROR(CheckFormat(ntohl(header.application), ntohl(header.version)));
  MakeFilesPrivate();
  if (header.sealed()) WK_RETURN_IF_ERROR(RequireNoOtherLog());
  Reserve::ReleaseAll(*this);
  RemoveStagingFile();
  WK_ASSIGN_OR_RETURN(auto connection, Connection::Open(store_file(), Connection::Mode::kWrite));

  // The log may hold a later header than the file.
  connection->KeepLogOnClose(true);
  WK_ASSIGN_OR_RETURN(const int64_t application, connection->Integer("PRAGMA application_id"));
  WK_ASSIGN_OR_RETURN(const int64_t version, connection->Integer("PRAGMA user_version"));
  WK_RETURN_IF_ERROR(CheckFormat(application, version));
  WK_RETURN_IF_ERROR(connection->RunScript(kConnectionSql));
  const absl::Status started = StartLog(*connection);
  if (!started.ok() && !absl::IsResourceExhausted(started)) return started;
  CreatePrivateFile(counter_file());
  return connection;
}

int64_t FileBytes(const fs::path& file) {
  std::error_code error;
  const auto bytes = fs::file_size(file, error);
  return error ? 0 : static_cast<int64_t>(bytes);
}

}  // namespace warpkin::server
