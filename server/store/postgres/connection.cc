#include "server/store/postgres/connection.h"

#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"

namespace warpkin::server::postgres {
namespace {

constexpr int kOldestServer = 14'00'00;
constexpr int kBinary = 1;
constexpr int kRowsBetweenPolls = 128;

// The planner must not scan a table that was empty when it last looked. The timeouts end the
// transactions of a node that is gone, and the last line overrules a default that loses commits.
constexpr char kSessionSql[] = R"(
SET search_path = warpkin;
SET default_transaction_isolation = 'read committed';
SET client_min_messages = warning;
SET enable_seqscan = off;
SET jit = off;
SET max_parallel_workers_per_gather = 0;
SET statement_timeout = 0;
SET idle_session_timeout = 0;
SET lock_timeout = '10min';
SET idle_in_transaction_session_timeout = '10min';
SET client_connection_check_interval = '1s';
SET tcp_keepalives_idle = 2;
SET tcp_keepalives_interval = 1;
SET tcp_user_timeout = '30s';
SELECT set_config('synchronous_commit', 'on', false)
  WHERE current_setting('synchronous_commit') = 'off')";

std::string OneLine(const char* message) {
  std::string line = message == nullptr ? "" : message;
  std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
  absl::RemoveExtraAsciiWhitespace(&line);
  return line;
}

// libpq gives no code for a failed login.
bool RefusesLogin(const std::string& message) {
  const auto says = [&](const char* words) { return absl::StrContains(message, words); };
  return says("authentication failed") || says("no password supplied") || says("does not exist") ||
         says("pg_hba.conf") || says("certificate") || says("invalid ");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const Address& address,
                                                             const std::string& name) {
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : address.options()) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  keys.insert(keys.end(), {"application_name", nullptr});
  values.insert(values.end(), {name.c_str(), nullptr});
  std::unique_ptr<Connection> connection(new Connection);
  connection->handle_ = {PQconnectdbParams(keys.data(), values.data(), 0), PQfinish};
  PGconn* handle = connection->handle_.get();
  if (PQstatus(handle) != CONNECTION_OK) {
    const std::string why = OneLine(PQerrorMessage(handle));
    if (!RefusesLogin(why)) return absl::UnavailableError("cannot reach the store: " + why);
    return absl::FailedPreconditionError("cannot log in to the store: " + why);
  }
  if (PQserverVersion(handle) < kOldestServer) {
    return absl::FailedPreconditionError("the store needs PostgreSQL 14 or newer");
  }
  const auto note = [](void* warned, const PGresult*) { *static_cast<bool*>(warned) = true; };
  PQsetNoticeReceiver(handle, note, &connection->warned_);
  PQsetnonblocking(handle, 1);
  WK_RETURN_IF_ERROR(connection->RunScript(kSessionSql));
  WK_ASSIGN_OR_RETURN(
      connection->server_,
      connection->Integer("SELECT (extract(epoch FROM pg_postmaster_start_time()) * 1e6)::bigint"));
  return connection;
}

absl::Status Connection::Query(const std::string& sql, Parameters parameters, TakeRow take) {
  WK_ASSIGN_OR_RETURN(const std::string name, Prepare(sql, parameters));
  std::vector<const char*> values;
  std::vector<int> sizes;
  for (const Parameter& parameter : parameters) {
    values.push_back(parameter.bytes.data());
    sizes.push_back(static_cast<int>(parameter.bytes.size()));
  }
  const std::vector<int> formats(values.size(), kBinary);
  WK_RETURN_IF_ERROR(
      Check(PQsendQueryPrepared(handle_.get(), name.c_str(), static_cast<int>(values.size()),
                                values.data(), sizes.data(), formats.data(), kBinary)));
  // Rows come one at a time, so that a large result is never held twice.
  PQsetSingleRowMode(handle_.get());
  WK_RETURN_IF_ERROR(Flush());
  Row row;
  for (int64_t count = 1;; ++count) {
    if (count % kRowsBetweenPolls == 0 && interruption_) WK_RETURN_IF_ERROR(interruption_());
    WK_ASSIGN_OR_RETURN(const Result result, NextResult());
    if (PQresultStatus(result.get()) != PGRES_SINGLE_TUPLE) {
      absl::Status status = result ? ErrorIn(*result) : Lose("a reply is missing");
      status.Update(Finish());
      return status;
    }
    row.columns.clear();
    for (int i = 0; i < PQnfields(result.get()); ++i) {
      row.columns.emplace_back(PQgetvalue(result.get(), 0, i), PQgetlength(result.get(), 0, i));
    }
    WK_RETURN_IF_ERROR(take(row));
  }
}

absl::Status Connection::Run(const std::string& sql, Parameters parameters) {
  return Integer(sql, parameters).status();
}

absl::StatusOr<std::vector<int64_t>> Connection::Integers(const std::string& sql,
                                                          Parameters parameters) {
  std::vector<int64_t> numbers;
  WK_RETURN_IF_ERROR(Query(sql, parameters, [&](const Row& row) {
    numbers.push_back(row.Integer(0));
    return absl::OkStatus();
  }));
  return numbers;
}

absl::StatusOr<int64_t> Connection::Integer(const std::string& sql, Parameters parameters) {
  WK_ASSIGN_OR_RETURN(const std::vector<int64_t> numbers, Integers(sql, parameters));
  return numbers.empty() ? 0 : numbers.front();
}

absl::Status Connection::RunScript(const std::string& sql) {
  WK_RETURN_IF_ERROR(Check(PQsendQuery(handle_.get(), sql.c_str())));
  return Finish();
}

absl::Status Connection::Commit(const std::string& after) {
  // COMMIT would roll a failed transaction back, and report success.
  if (PQtransactionStatus(handle_.get()) != PQTRANS_INTRANS) {
    return absl::UnavailableError("the store's transaction has failed; nothing was written");
  }
  warned_ = false;
  absl::Status status = RunScript("COMMIT;" + after);
  // A commit whose wait for a standby is cancelled succeeds with a warning, and may yet be lost.
  if (status.ok() && warned_) status = absl::UnavailableError("no standby confirmed the commit");
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(status.message(), "; the write may or may not be stored")};
}

absl::Status Connection::CopyOut(const std::string& query, TakeRow take) {
  WK_RETURN_IF_ERROR(RunScript("COPY (" + query + ") TO STDOUT (FORMAT binary)"));
  Row row;
  for (int64_t count = 1;; ++count) {
    if (count % kRowsBetweenPolls == 0 && interruption_) WK_RETURN_IF_ERROR(interruption_());
    char* bytes = nullptr;
    const int size = PQgetCopyData(handle_.get(), &bytes, /*async=*/1);
    const std::unique_ptr<char, void (*)(void*)> message(bytes, PQfreemem);
    if (size < 0) return size == -1 ? Finish() : Check(0);
    if (size == 0) {
      WK_RETURN_IF_ERROR(Await(/*writing=*/false));
    } else if (ParseCopyRow({bytes, static_cast<size_t>(size)}, row)) {
      WK_RETURN_IF_ERROR(take(row));
    }
  }
}

absl::Status Connection::CopyIn(const std::string& target,
                                absl::FunctionRef<void(std::string&)> fill) {
  constexpr size_t kMessageBytes = 64 << 10;
  WK_RETURN_IF_ERROR(RunScript("COPY " + target + " FROM STDIN (FORMAT binary)"));
  std::string stream(kCopyHeader);
  for (bool more = true; more; stream.clear()) {
    while (more && stream.size() < kMessageBytes) {
      const size_t before = stream.size();
      fill(stream);
      more = stream.size() > before;
    }
    if (!more) stream.append(kCopyTrailer);
    const auto size = static_cast<int>(stream.size());
    WK_RETURN_IF_ERROR(Check(PQputCopyData(handle_.get(), stream.data(), size)));
    if (more && interruption_) WK_RETURN_IF_ERROR(interruption_());
    if (more) WK_RETURN_IF_ERROR(Flush());
  }
  WK_RETURN_IF_ERROR(Check(PQputCopyEnd(handle_.get(), nullptr)));
  return Finish();
}

absl::StatusOr<std::vector<std::string>> Connection::AwaitNotifications(
    std::chrono::milliseconds timeout) {
  std::vector<std::string> payloads;
  const auto collect = [&] {
    while (PGnotify* notification = PQnotifies(handle_.get())) {
      payloads.emplace_back(notification->extra);
      PQfreemem(notification);
    }
  };
  collect();
  if (!payloads.empty()) return payloads;
  pollfd socket{.fd = PQsocket(handle_.get()), .events = POLLIN};
  poll(&socket, 1, static_cast<int>(timeout.count()));
  WK_RETURN_IF_ERROR(Check(PQconsumeInput(handle_.get())));
  collect();
  return payloads;
}

bool Connection::Reset() {
  interruption_ = nullptr;
  patience_ = std::chrono::seconds(1);
  if (lost_) return false;
  const PGTransactionStatusType state = PQtransactionStatus(handle_.get());
  if (state == PQTRANS_INTRANS || state == PQTRANS_INERROR) return RunScript("ROLLBACK").ok();
  return state == PQTRANS_IDLE;
}

// The database sends an idle session nothing but the news of its end.
bool Connection::IsAlive() {
  pollfd socket{.fd = PQsocket(handle_.get()), .events = POLLIN};
  return poll(&socket, 1, 0) == 0;
}

absl::StatusOr<std::string> Connection::Prepare(const std::string& sql, Parameters parameters) {
  if (const auto found = prepared_.find(sql); found != prepared_.end()) return found->second;
  const std::string name = absl::StrCat("s", prepared_.size());
  std::vector<Oid> types;
  for (const Parameter& parameter : parameters) types.push_back(parameter.type);
  WK_RETURN_IF_ERROR(Check(PQsendPrepare(handle_.get(), name.c_str(), sql.c_str(),
                                         static_cast<int>(types.size()), types.data())));
  WK_RETURN_IF_ERROR(Finish());
  return prepared_[sql] = name;
}

// The interruption is asked only after a pause, so that a short statement keeps its session.
absl::Status Connection::Await(bool writing) {
  constexpr int kPauseMs = 20;
  const Stopwatch silence;
  pollfd socket{.fd = PQsocket(handle_.get()), .events = POLLIN};
  if (socket.fd < 0) return Check(0);
  if (writing) socket.events |= POLLOUT;
  while (poll(&socket, 1, kPauseMs) <= 0) {
    if (interruption_) WK_RETURN_IF_ERROR(interruption_());
    if (silence.Seconds() > static_cast<double>(patience_.count())) {
      return Lose(absl::StrCat("it has not answered for ", patience_.count(), " s"));
    }
  }
  return Check(PQconsumeInput(handle_.get()));
}

absl::Status Connection::Flush() {
  while (const int pending = PQflush(handle_.get())) {
    WK_RETURN_IF_ERROR(pending < 0 ? Check(0) : Await(/*writing=*/true));
  }
  return absl::OkStatus();
}

absl::StatusOr<Connection::Result> Connection::NextResult() {
  while (PQisBusy(handle_.get()) != 0) WK_RETURN_IF_ERROR(Await(/*writing=*/false));
  return Result(PQgetResult(handle_.get()), PQclear);
}

absl::Status Connection::Finish() {
  WK_RETURN_IF_ERROR(Flush());
  absl::Status status;
  while (!lost_) {
    WK_ASSIGN_OR_RETURN(const Result result, NextResult());
    if (!result) break;
    status.Update(ErrorIn(*result));
    const ExecStatusType kind = PQresultStatus(result.get());
    if (kind == PGRES_COPY_IN || kind == PGRES_COPY_OUT) break;
  }
  return status;
}

absl::Status Connection::ErrorIn(const pg_result& result) {
  if (PQresultStatus(&result) != PGRES_FATAL_ERROR) return absl::OkStatus();
  const std::string code = OneLine(PQresultErrorField(&result, PG_DIAG_SQLSTATE));
  if (code.empty()) return Check(0);
  const std::string why = OneLine(PQresultErrorField(&result, PG_DIAG_MESSAGE_PRIMARY));
  const bool ending = code.starts_with("08") || code.starts_with("57P") || code.starts_with("25P");
  const bool demoted = code == "25006";
  if (ending || demoted) return Lose(why);
  const std::string message = "the store refused: " + why;
  if (code.starts_with("53")) return absl::ResourceExhaustedError(message);
  if (code.starts_with("40")) return absl::AbortedError(message);
  if (code.starts_with("XX")) return absl::DataLossError(message);
  if (code.starts_with("42")) return absl::FailedPreconditionError(message);
  return absl::UnavailableError(message);
}

absl::Status Connection::Lose(std::string_view why) {
  lost_ = true;
  return absl::UnavailableError("lost the connection to the store: " + std::string(why));
}

absl::Status Connection::Check(int sent) {
  return sent > 0 ? absl::OkStatus() : Lose(OneLine(PQerrorMessage(handle_.get())));
}

}  // namespace warpkin::server::postgres
