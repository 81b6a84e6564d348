#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/store/checksum.h"

struct sqlite3;
struct sqlite3_file;  // NOLINT(readability-identifier-naming): SQLite's own name.
struct sqlite3_stmt;

namespace warpkin::server {

class Connection;

absl::Status DiskIsFull();

// A prepared SQL statement. It borrows its connection, and what is bound until the next Bind.
class Statement {
 public:
  // Starts the statement afresh with these parameters.
  void Bind(std::initializer_list<Field> fields);

  // Moves to the next row, and says whether there is one.
  absl::StatusOr<bool> Next();

  // Runs the statement to its end with these parameters.
  absl::Status Run(std::initializer_list<Field> fields);

  // The same, with the checksum of `fields` as one more parameter.
  absl::Status RunWithChecksum(std::initializer_list<Field> fields);

  // Whether the row's last column is the checksum of the others.
  bool Intact() const;

  // The checksum that the row would have with `first` in its first columns.
  int64_t ChecksumWith(std::initializer_list<Field> first) const;

  int64_t Integer(int column) const;
  std::string_view Bytes(int column) const;  // Valid until the statement moves on.

 private:
  friend class Connection;

  struct HandBack {
    void operator()(sqlite3_stmt* handle) const;
    Connection* connection;
  };

  Statement(Connection& connection, sqlite3_stmt* handle);

  absl::Status Finish();

  Connection* connection_;
  std::unique_ptr<sqlite3_stmt, HandBack> handle_;
};

// One SQLite connection, for one thread at a time. A full disk is RESOURCE_EXHAUSTED, another
// fault of the disk UNAVAILABLE, and a malformed file DATA_LOSS.
class Connection {
 public:
  enum class Mode : uint8_t { kCreate, kWrite, kRead };

  static absl::StatusOr<std::unique_ptr<Connection>> Open(const std::filesystem::path& file,
                                                          Mode mode);

  absl::StatusOr<Statement> Prepare(const std::string& sql);
  absl::Status Run(const std::string& sql, std::initializer_list<Field> fields);
  absl::Status RunScript(const std::string& sql);
  absl::StatusOr<int64_t> Integer(const std::string& sql);

  // Until the next call, statements end with CANCELLED once `stop`, if not null, returns true.
  void StopWhen(std::function<bool()> stop);

  // Starts a transaction. It cannot commit once one of its statements has failed.
  absl::Status Begin();
  int64_t ChangedRows() const;  // Since the connection was opened.
  absl::Status Commit();
  void Rollback();  // Call it after Commit too.

  // The first UNAVAILABLE that this connection has met, if any.
  const absl::Status& disk_fault() const { return disk_fault_; }

  // Chooses between the write-ahead log and a rollback journal, which writes new pages once instead
  // of twice but shuts readers out. Another open connection keeps the log in use.
  absl::Status UseLog(bool use);
  absl::StatusOr<bool> UsesLog();

  // Whether the latest transaction went through the log.
  bool logged() const { return logged_; }

  // The pages in the write-ahead log at the last commit.
  int log_pages() const { return log_pages_; }

  // Copies the log into the main file as far as readers allow, and if asked cuts it to nothing.
  absl::Status Checkpoint(bool truncate);

  // Fills up to `pages` free pages from the end of the file, which the next checkpoint shortens.
  // Other commits move no pages.
  absl::Status Compact(int64_t pages);

  // Whether the pages that statements free are overwritten with zeros, as they are at first. If
  // not, their content stays in the file until Compact has filled them or cut them off.
  absl::Status ZeroFreedPages(bool zero);

  // Makes closing leave the log as it is, for the next opening to replay.
  void KeepLogOnClose(bool keep);

 private:
  friend class Statement;

  using OwnedStatement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  Connection() = default;

  // Keeps a statement for the next Prepare of its text. Parsing costs more than a small write.
  void KeepForReuse(OwnedStatement statement);

  absl::Status Check(int code);
  absl::Status CommitToLog();
  sqlite3_file* MainFile();

  std::function<bool()> stop_;
  absl::Status disk_fault_;
  absl::Status transaction_failure_;
  bool in_transaction_ = false;
  bool logged_ = true;
  int log_pages_ = 0;
  unsigned pages_to_compact_ = 0;
  bool cached_freed_pages_ = false;
  std::shared_ptr<void> scrubber_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, nullptr};
  std::map<std::string, OwnedStatement> idle_statements_;  // Last, so that they go first.
};

}  // namespace warpkin::server
