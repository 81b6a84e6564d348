#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/scheduler.h"
#include "server/store/postgres/address.h"
#include "server/store/postgres/wire.h"

struct pg_conn;
struct pg_result;

namespace warpkin::server::postgres {

using Parameters = std::initializer_list<Parameter>;
using TakeRow = absl::FunctionRef<absl::Status(const Row&)>;

// One session with the database, for one thread at a time. Every wait ends: on the interruption, or
// once the database has been silent for too long. A statement is never cancelled; the session is
// given up instead. A lost session is UNAVAILABLE, and a full disk RESOURCE_EXHAUSTED.
class Connection {
 public:
  // `name` shows in pg_stat_activity. It waits for each host as long as the address allows.
  // FAILED_PRECONDITION if the database refuses the login, which trying again does not mend.
  static absl::StatusOr<std::unique_ptr<Connection>> Open(const Address& address,
                                                          const std::string& name);

  void set_interruption(core::Interruption interruption) {
    interruption_ = std::move(interruption);
  }
  void set_patience(std::chrono::seconds patience) { patience_ = patience; }

  // Runs one statement, which the session plans only once.
  absl::Status Query(const std::string& sql, Parameters parameters, TakeRow take);
  absl::Status Run(const std::string& sql, Parameters parameters);
  // The first column of each row; and that of the first row, or 0 without one.
  absl::StatusOr<std::vector<int64_t>> Integers(const std::string& sql, Parameters parameters);
  absl::StatusOr<int64_t> Integer(const std::string& sql, Parameters parameters = {});

  // Runs statements without parameters, in one round trip.
  absl::Status RunScript(const std::string& sql);

  // Commits, and then runs `after`. After any error the outcome is unknown.
  absl::Status Commit(const std::string& after = "");

  // Streams the rows of a query without parameters, however many they are.
  absl::Status CopyOut(const std::string& query, TakeRow take);

  // Streams rows into "table (columns)". `fill` adds some with AppendCopyRow, or none at the end.
  absl::Status CopyIn(const std::string& target, absl::FunctionRef<void(std::string&)> fill);

  // The payloads of notifications, after waiting up to `timeout` for the first.
  absl::StatusOr<std::vector<std::string>> AwaitNotifications(std::chrono::milliseconds timeout);

  // Rolls back what is open, and says whether the session can be used again.
  bool Reset();
  // Whether an idle session is still there, as far as can be told without a round trip.
  bool IsAlive();
  // Whether the database, rather than the caller, ended the session.
  bool lost() const { return lost_; }

  // Tells one run of one PostgreSQL server from all others.
  int64_t server() const { return server_; }

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  Connection() = default;

  absl::StatusOr<std::string> Prepare(const std::string& sql, Parameters parameters);
  absl::Status Await(bool writing);
  absl::Status Flush();
  absl::StatusOr<Result> NextResult();
  // Reads all results, up to one that starts a COPY.
  absl::Status Finish();
  absl::Status ErrorIn(const pg_result& result);
  absl::Status Lose(std::string_view why);
  absl::Status Check(int sent);

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_{nullptr, nullptr};
  core::Interruption interruption_;
  std::chrono::seconds patience_{5};
  std::map<std::string, std::string> prepared_;  // The names of statements.
  int64_t server_ = 0;
  bool warned_ = false;
  bool lost_ = false;
};

}  // namespace warpkin::server::postgres
