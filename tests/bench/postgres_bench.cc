// Times the PostgreSQL store, and then a whole node, against a bare binary COPY of the same bytes.
//   postgres_bench [--warm] [SERIES]
// --warm calls WarmMemory before each step that moves all series.

#include <cstdio>
#include <exception>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "server/store/fields.h"
#include "server/store/postgres/connection.h"
#include "server/store/postgres/postgres_store.h"
#include "tests/bench/walks_file.h"
#include "tests/server/store/postgres/database.h"
#include "tests/server/store/server_process.h"

namespace warpkin::server {
namespace {

constexpr size_t kPoints = 256;
constexpr int kSmallWrites = 1'000;
constexpr int kSensors = 10'000;
constexpr int kTicks = 10;

std::vector<core::SeriesPtr> Walks(size_t count) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> step(-1, 1);
  std::vector<core::SeriesPtr> all;
  for (size_t i = 0; i < count; ++i) {
    core::Series series{{"walks:" + std::to_string(i)}, {std::vector<double>(kPoints)}};
    double position = 0;
    for (double& value : series.values.data) value = position += step(random);
    all.push_back(std::make_shared<core::Series>(std::move(series)));
  }
  return all;
}

// Prints the seconds, and the speed as a share of the one that took `bare` seconds.
absl::StatusOr<double> Time(const char* name, double bare,
                            const std::function<absl::Status()>& work) {
  const Stopwatch stopwatch;
  WK_RETURN_IF_ERROR(work());
  const double seconds = stopwatch.Seconds();
  std::printf("%-44s %8.3f s", name, seconds);
  if (bare > 0) std::printf("   %.2f of bare COPY", bare / seconds);
  std::printf("\n");
  return seconds;
}

// One point for each sensor, as a node writes it.
absl::Status Tick(SharedStore& store, const std::vector<std::string>& ids, double time) {
  WK_ASSIGN_OR_RETURN(const auto transaction, store.Begin({}));
  std::vector<Touch> touches;
  for (const std::string& id : ids) touches.push_back({.id = id, .time = time});
  WK_ASSIGN_OR_RETURN(const auto ends, transaction->ReadEnds("sensors", touches, nullptr));
  std::vector<RecordingChange> changes;
  for (const core::RecordingPtr& end : ends) {
    WK_ASSIGN_OR_RETURN(core::Recording grown, end->Appended({{&time, 1}}, {&time, 1}));
    changes.push_back({std::make_shared<core::Recording>(grown), end->first(), end->length()});
  }
  WK_RETURN_IF_ERROR(transaction->ChangeRecordings("sensors", changes));
  return transaction->Commit().status();
}

absl::Status TimeSmallWrites(SharedStore& store, std::span<const core::SeriesPtr> series) {
  WK_RETURN_IF_ERROR(Time("1,000 writes of one series", 0, [&] {
                       for (const core::SeriesPtr& one : series) {
                         const auto put = [&](Transaction& change) {
                           return change.PutSeries("walks", {&one, 1});
                         };
                         WK_RETURN_IF_ERROR(store.Write(put).status());
                       }
                       return absl::OkStatus();
                     }).status());
  std::vector<std::string> ids;
  for (int i = 0; i < kSensors; ++i) ids.push_back("sensor:" + std::to_string(i));
  const auto create = [&](Transaction& change) {
    WK_RETURN_IF_ERROR(change.CreateCollection("sensors", CollectionKind::kRecordings, {}));
    for (const std::string& id : ids) {
      WK_RETURN_IF_ERROR(change.PutRecording("sensors", {{id}, 1, core::Clock::kNumbers}));
    }
    return absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(store.Write(create).status());
  return Time("10 appends of a point to 10,000 recordings", 0,
              [&] {
                for (int tick = 0; tick < kTicks; ++tick)
                  WK_RETURN_IF_ERROR(Tick(store, ids, tick));
                return absl::OkStatus();
              })
      .status();
}

// From a file through the command line, and from a node's start until its index is built.
absl::Status TimeNode(const std::string& url, size_t count, double bare_in, double bare_out,
                      const std::function<void()>& warm_up) {
  const TemporaryFolder folder;
  const std::filesystem::path file = folder.path() / "walks.npy";
  bench::SaveWalks(file, count, kPoints);
  sync();
  std::optional<ServerProcess> node(std::in_place, folder.path(), url);
  WK_RETURN_IF_ERROR(node->Connect().status());
  const auto import = [&] {
    bench::ImportWalks(file, node->address());
    return absl::OkStatus();
  };
  bench::ReadIntoCache(file);
  warm_up();
  WK_RETURN_IF_ERROR(Time("warpkin import", bare_in, import).status());
  const auto start = [&] { return node.emplace(folder.path(), url).Connect().status(); };
  WK_RETURN_IF_ERROR(start());  // As for bare COPY, the first read is not timed.
  node.reset();
  warm_up();
  return Time("a node's start", bare_out, start).status();
}

absl::Status Run(size_t count, bool warm) {
  const auto warm_up = [&] {
    if (warm) bench::WarmMemory(count);
  };
  const std::vector<core::SeriesPtr> all = Walks(count + kSmallWrites);
  const auto large = std::span(all).first(count);
  const TestDatabase database(/*synced=*/true);
  WK_ASSIGN_OR_RETURN(const auto store, OpenPostgresStore(database.url()));
  WK_ASSIGN_OR_RETURN(const auto address, postgres::Address::Parse(database.url()));
  WK_ASSIGN_OR_RETURN(const auto bare, postgres::Connection::Open(address, "bench"));
  bare->set_patience(std::chrono::hours(1));

  // No index, and rows that are thrown away as they arrive.
  WK_RETURN_IF_ERROR(
      bare->RunScript("CREATE TABLE bare (id bytea, points bytea, checksum bigint) WITH "
                      "(toast_tuple_target = 8160);"
                      "ALTER TABLE bare ALTER points SET STORAGE MAIN"));
  auto next = large.begin();
  const auto fill = [&](std::string& stream) {
    if (next == large.end()) return;
    postgres::AppendCopyRow({}, {(*next)->id, EncodeNumbers((*next)->values.data)}, stream);
    ++next;
  };
  const auto ignore = [](const auto&) { return absl::OkStatus(); };
  // The first write also makes the files of the database's log.
  WK_RETURN_IF_ERROR(bare->CopyIn("bare", fill));
  WK_RETURN_IF_ERROR(bare->RunScript("TRUNCATE bare; CHECKPOINT"));
  next = large.begin();
  warm_up();
  WK_ASSIGN_OR_RETURN(const double bare_in,
                      Time("bare COPY in", 0, [&] { return bare->CopyIn("bare", fill); }));
  const auto copy_out = [&] { return bare->CopyOut("TABLE bare", ignore); };
  WK_RETURN_IF_ERROR(copy_out());  // The first read of new rows also marks them as committed.
  warm_up();
  WK_ASSIGN_OR_RETURN(const double bare_out, Time("bare COPY out", 0, copy_out));
  WK_RETURN_IF_ERROR(bare->RunScript("DROP TABLE bare; CHECKPOINT"));

  const auto import = [&](Transaction& change) {
    WK_RETURN_IF_ERROR(change.CreateCollection("walks", CollectionKind::kSeries, {}));
    return change.PutSeries("walks", large);
  };
  warm_up();
  WK_RETURN_IF_ERROR(
      Time("import", bare_in, [&] { return store->Write(import).status(); }).status());
  WK_RETURN_IF_ERROR(store->Purge(std::chrono::minutes(1), {}));  // It measures the disk.
  std::printf("%-44s %8.3f\n", "bytes on disk a point",
              static_cast<double>(store->DiskBytes()) / static_cast<double>(count * kPoints));
  WK_RETURN_IF_ERROR(store->Load(ignore, nullptr));
  warm_up();
  WK_RETURN_IF_ERROR(
      Time("load and verify", bare_out, [&] { return store->Load(ignore, nullptr); }).status());
  WK_RETURN_IF_ERROR(TimeSmallWrites(*store, std::span(all).last(kSmallWrites)));
  WK_RETURN_IF_ERROR(bare->RunScript("DROP SCHEMA warpkin CASCADE; CHECKPOINT"));
  return TimeNode(database.url(), count, bare_in, bare_out, warm_up);
}

}  // namespace
}  // namespace warpkin::server

int main(int argc, char** argv) try {
  const bool warm = argc > 1 && std::string_view(argv[1]) == "--warm";
  const size_t count = argc > (warm ? 2 : 1) ? std::stoul(argv[argc - 1]) : 1'000'000;
  const absl::Status status = warpkin::server::Run(count, warm);
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
