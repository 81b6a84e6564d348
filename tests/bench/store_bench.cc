// Times the store alone.
//   store_bench [SERIES]

#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#include "common/status_macros.h"
#include "server/store/sqlite/sqlite_store.h"
#include "tests/server/store/files.h"
#include "tests/server/store/model.h"

namespace warpkin::server {
namespace {

constexpr size_t kPoints = 256;
constexpr size_t kSmallWrites = 1'000;

absl::Status Time(const char* name, const std::function<absl::Status()>& work) {
  const auto start = std::chrono::steady_clock::now();
  absl::Status status = work();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf("%-28s %8.3f s\n", name, taken.count());
  return status;
}

absl::Status Import(Store& store, const char* name, std::span<const core::SeriesPtr> series) {
  const auto change = [&](Transaction& transaction) {
    WK_RETURN_IF_ERROR(transaction.CreateCollection(name, CollectionKind::kSeries, {}));
    return transaction.PutSeries(name, series);
  };
  return store.Write(change, WriteSize::kLarge).status();
}

absl::Status WriteEach(Store& store, const char* name, std::span<const core::SeriesPtr> series) {
  for (const core::SeriesPtr& one : series) {
    WK_RETURN_IF_ERROR(
        store.Write([&](Transaction& change) { return change.PutSeries(name, {&one, 1}); })
            .status());
  }
  return absl::OkStatus();
}

absl::Status Run(size_t count) {
  std::vector<core::SeriesPtr> all(count + kSmallWrites);
  for (size_t i = 0; i < all.size(); ++i)
    all[i] = MakeSeries("walks:" + std::to_string(i), kPoints);
  const auto large = std::span(all).first(count);

  const TemporaryFolder folder;
  WK_ASSIGN_OR_RETURN(const auto store, OpenSqliteStore(folder.path()));
  const auto ignore = [](const auto&) { return absl::OkStatus(); };
  WK_RETURN_IF_ERROR(Time("import", [&] { return Import(*store, "a", large); }));
  std::printf("%-28s %8.3f\n", "bytes on disk a point",
              static_cast<double>(store->DiskBytes()) / static_cast<double>(count * kPoints));
  WK_RETURN_IF_ERROR(Time("load and verify", [&] { return store->Load(ignore, nullptr); }));
  WK_RETURN_IF_ERROR(Time("backup", [&] { return store->Backup(ignore, nullptr); }));
  WK_RETURN_IF_ERROR(Time("1,000 writes of one series", [&] {
    return WriteEach(*store, "a", std::span(all).last(kSmallWrites));
  }));
  WK_RETURN_IF_ERROR(Import(*store, "b", large.first(count / 4)));
  return Time("drop, moving a quarter", [&] {
    return store->Write([](Transaction& change) { return change.DropCollection("a"); }).status();
  });
}

}  // namespace
}  // namespace warpkin::server

int main(int argc, char** argv) {
  const absl::Status status = warpkin::server::Run(argc > 1 ? std::stoul(argv[1]) : 1'000'000);
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
