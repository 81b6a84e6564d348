#include "server/store/sqlite/connection.h"

#include <sqlite3.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/store/sqlite/page_scrubber.h"

namespace warpkin::server {
namespace {

constexpr int kStepsBetweenPolls = 1'000;
constexpr size_t kMostIdleStatements = 256;

absl::Status Explain(sqlite3* handle, int code) {
  const int primary = code & 0xff;
  const int cause = sqlite3_system_errno(handle);
  const bool was_growing = code == SQLITE_IOERR_WRITE || code == SQLITE_IOERR_SHMSIZE;
  if (primary == SQLITE_FULL || (was_growing && (cause == ENOSPC || cause == EDQUOT))) {
    return DiskIsFull();
  }
  const char* const message = sqlite3_errmsg(handle);
  switch (primary) {
    case SQLITE_INTERRUPT:
      return absl::CancelledError("stopped while reading the store");
    case SQLITE_NOMEM:
      return absl::ResourceExhaustedError("the store ran out of memory");
    case SQLITE_BUSY:
      return absl::AbortedError("another program has locked the store's file");
    case SQLITE_READONLY:
      return absl::FailedPreconditionError("the store's file is read-only");
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
      return absl::UnavailableError(
          absl::StrCat("the store cannot use its disk: ", message,
                       cause == 0 ? "" : ": " + std::generic_category().message(cause)));
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_TOOBIG:  // No row that we write comes near the limit, so a length is wrong.
    case SQLITE_ERROR:   // Our statements are right, so the tables are not what they were.
      return absl::DataLossError(absl::StrCat("the store's file is damaged: ", message));
    default:
      return absl::InternalError(absl::StrCat("the store failed: ", message));
  }
}

}  // namespace

absl::Status DiskIsFull() {
  return absl::ResourceExhaustedError("the disk of the data folder is full");
}

Statement::Statement(Connection& connection, sqlite3_stmt* handle)
    : connection_(&connection), handle_(handle, HandBack{&connection}) {}

void Statement::HandBack::operator()(sqlite3_stmt* handle) const {
  connection->KeepForReuse(Connection::OwnedStatement(handle, sqlite3_finalize));
}

void Statement::Bind(std::initializer_list<Field> fields) {
  sqlite3_stmt* const handle = handle_.get();
  sqlite3_reset(handle);
  int position = 0;
  for (const Field& field : fields) {
    ++position;
    const std::string_view bytes = BytesOf(field);
    const char* const data = bytes.empty() ? "" : bytes.data();  // Null would bind SQL's NULL.
    if (const auto* number = std::get_if<int64_t>(&field)) {
      sqlite3_bind_int64(handle, position, *number);
    } else if (std::holds_alternative<Blob>(field)) {
      sqlite3_bind_blob64(handle, position, data, bytes.size(), SQLITE_STATIC);
    } else {
      sqlite3_bind_text64(handle, position, data, bytes.size(), SQLITE_STATIC, SQLITE_UTF8);
    }
  }
}

absl::StatusOr<bool> Statement::Next() {
  const int code = sqlite3_step(handle_.get());
  if (code == SQLITE_ROW || code == SQLITE_DONE) return code == SQLITE_ROW;
  return connection_->Check(code);
}

absl::Status Statement::Finish() {
  for (bool more = true; more;) {
    WK_ASSIGN_OR_RETURN(more, Next());
  }
  return absl::OkStatus();
}

absl::Status Statement::Run(std::initializer_list<Field> fields) {
  Bind(fields);
  return Finish();
}

absl::Status Statement::RunWithChecksum(std::initializer_list<Field> fields) {
  Bind(fields);
  sqlite3_bind_int64(handle_.get(), static_cast<int>(fields.size()) + 1, Checksum(fields));
  return Finish();
}

bool Statement::Intact() const {
  return ChecksumWith({}) == Integer(sqlite3_column_count(handle_.get()) - 1);
}

int64_t Statement::ChecksumWith(std::initializer_list<Field> first) const {
  const int last = sqlite3_column_count(handle_.get()) - 1;
  int64_t checksum = Checksum(first);
  for (auto column = static_cast<int>(first.size()); column < last; ++column) {
    const bool is_integer = sqlite3_column_type(handle_.get(), column) == SQLITE_INTEGER;
    checksum = ExtendChecksum(checksum, is_integer ? Field(Integer(column)) : Field(Bytes(column)));
  }
  return checksum;
}

int64_t Statement::Integer(int column) const { return sqlite3_column_int64(handle_.get(), column); }

std::string_view Statement::Bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  if (data == nullptr) return "";
  return {data, static_cast<size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const std::filesystem::path& file,
                                                             Mode mode) {
  const int flags = SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE |
                    (mode == Mode::kRead ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE) |
                    (mode == Mode::kCreate ? SQLITE_OPEN_CREATE : 0);
  std::unique_ptr<Connection> connection(new Connection);
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(file.c_str(), &handle, flags, nullptr);
  connection->handle_ = {handle, sqlite3_close};
  WK_RETURN_IF_ERROR(connection->Check(code));
  if (mode == Mode::kWrite) connection->scrubber_ = ScrubPagesOf(*connection->MainFile());
  // This replaces SQLite's automatic checkpoints, which would hide their errors.
  const auto note_log_size = [](void* self, sqlite3*, const char*, int pages) {
    static_cast<Connection*>(self)->log_pages_ = pages;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(handle, note_log_size, connection.get());
  const auto pages_to_compact = [](void* self, const char*, unsigned, unsigned, unsigned) {
    return static_cast<Connection*>(self)->pages_to_compact_;
  };
  sqlite3_autovacuum_pages(handle, pages_to_compact, connection.get(), nullptr);
  return connection;
}

absl::Status Connection::Check(int code) {
  if (code == SQLITE_OK) return absl::OkStatus();
  absl::Status status = Explain(handle_.get(), code);
  if (absl::IsUnavailable(status)) disk_fault_.Update(status);
  if (in_transaction_) transaction_failure_.Update(status);
  return status;
}

absl::StatusOr<Statement> Connection::Prepare(const std::string& sql) {
  WK_RETURN_IF_ERROR(transaction_failure_);
  if (auto idle = idle_statements_.extract(sql)) return Statement(*this, idle.mapped().release());
  sqlite3_stmt* statement = nullptr;
  WK_RETURN_IF_ERROR(
      Check(sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr)));
  return Statement(*this, statement);
}

void Connection::KeepForReuse(OwnedStatement statement) {
  const char* const sql = sqlite3_sql(statement.get());
  // Some pragmas are answered while they are parsed.
  if (sql == nullptr || std::string_view(sql).starts_with("PRAGMA")) return;
  sqlite3_reset(statement.get());
  sqlite3_clear_bindings(statement.get());
  if (idle_statements_.size() == kMostIdleStatements) idle_statements_.clear();
  idle_statements_.try_emplace(sql, std::move(statement));
}

absl::Status Connection::Run(const std::string& sql, std::initializer_list<Field> fields) {
  WK_ASSIGN_OR_RETURN(Statement statement, Prepare(sql));
  return statement.Run(fields);
}

absl::Status Connection::RunScript(const std::string& sql) {
  WK_RETURN_IF_ERROR(transaction_failure_);
  return Check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

absl::StatusOr<int64_t> Connection::Integer(const std::string& sql) {
  WK_ASSIGN_OR_RETURN(Statement statement, Prepare(sql));
  WK_RETURN_IF_ERROR(statement.Next().status());
  return statement.Integer(0);
}

void Connection::StopWhen(std::function<bool()> stop) {
  stop_ = std::move(stop);
  const auto poll = [](void* self) { return static_cast<Connection*>(self)->stop_() ? 1 : 0; };
  sqlite3_progress_handler(handle_.get(), stop_ ? kStepsBetweenPolls : 0, poll, this);
}

absl::Status Connection::Begin() {
  in_transaction_ = true;
  WK_RETURN_IF_ERROR(RunScript("BEGIN IMMEDIATE"));
  WK_ASSIGN_OR_RETURN(logged_, UsesLog());
  return absl::OkStatus();
}

absl::StatusOr<bool> Connection::UsesLog() {
  WK_ASSIGN_OR_RETURN(Statement mode, Prepare("PRAGMA journal_mode"));
  WK_RETURN_IF_ERROR(mode.Next().status());
  return mode.Bytes(0) == "wal";
}

int64_t Connection::ChangedRows() const { return sqlite3_total_changes64(handle_.get()); }

absl::Status Connection::Commit() {
  absl::Status status = logged_ ? CommitToLog() : RunScript("COMMIT");
  in_transaction_ = !status.ok();
  return status;
}

// The main file grows first. Were there no room to copy the log into it, the log could never be
// emptied, and a full disk would refuse even deletes.
absl::Status Connection::CommitToLog() {
  WK_ASSIGN_OR_RETURN(const int64_t pages, Integer("PRAGMA page_count"));
  WK_ASSIGN_OR_RETURN(const int64_t page_bytes, Integer("PRAGMA page_size"));
  sqlite3_file* const file = MainFile();
  sqlite3_int64 before = 0;
  sqlite3_int64 after = pages * page_bytes;
  WK_RETURN_IF_ERROR(Check(file->pMethods->xFileSize(file, &before)));
  auto step = static_cast<int>(page_bytes);  // SQLite ignores a size hint unless this is set.
  file->pMethods->xFileControl(file, SQLITE_FCNTL_CHUNK_SIZE, &step);
  const bool fits = file->pMethods->xFileControl(file, SQLITE_FCNTL_SIZE_HINT, &after) == SQLITE_OK;

  absl::Status status = fits ? RunScript("COMMIT") : Check(SQLITE_FULL);
  if (!status.ok() && after > before) file->pMethods->xTruncate(file, before);
  return status;
}

sqlite3_file* Connection::MainFile() {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_FILE_POINTER, &file);
  return file;
}

void Connection::Rollback() {
  in_transaction_ = false;
  transaction_failure_ = absl::OkStatus();
  // After some errors SQLite has rolled back already.
  if (sqlite3_get_autocommit(handle_.get()) == 0) RunScript("ROLLBACK").IgnoreError();
  // A freed page that is used again from the cache would keep what the new row does not cover.
  if (std::exchange(cached_freed_pages_, false)) sqlite3_db_release_memory(handle_.get());
}

absl::Status Connection::UseLog(bool use) {
  if (use) return RunScript("PRAGMA journal_mode = WAL");
  WK_RETURN_IF_ERROR(Checkpoint(/*truncate=*/true));  // SQLite ignores a failure to delete the log.
  return RunScript("PRAGMA journal_mode = DELETE");
}

absl::Status Connection::Checkpoint(bool truncate) {
  const int mode = truncate ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_PASSIVE;
  const int code = sqlite3_wal_checkpoint_v2(handle_.get(), "main", mode, nullptr, nullptr);
  return code == SQLITE_BUSY ? absl::OkStatus() : Check(code);
}

// PRAGMA incremental_vacuum would search the list of free pages anew for each page.
absl::Status Connection::Compact(int64_t pages) {
  WK_ASSIGN_OR_RETURN(const int64_t version, Integer("PRAGMA user_version"));
  pages_to_compact_ = static_cast<unsigned>(pages);
  absl::Status status = RunScript(absl::StrCat("PRAGMA user_version = ", version));  // Any commit.
  pages_to_compact_ = 0;
  return status;
}

absl::Status Connection::ZeroFreedPages(bool zero) {
  if (!zero) cached_freed_pages_ = true;
  // It must take effect also after a statement has failed.
  const char* const sql = zero ? "PRAGMA secure_delete = ON" : "PRAGMA secure_delete = FAST";
  return Check(sqlite3_exec(handle_.get(), sql, nullptr, nullptr, nullptr));
}

void Connection::KeepLogOnClose(bool keep) {
  sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep ? 1 : 0, nullptr);
}

}  // namespace warpkin::server
