#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <iostream>
#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "common/status_macros.h"
#include "server/store/sqlite/sqlite_store.h"
#include "tests/server/store/files.h"
#include "tests/server/store/sqlite/faulty_disk.h"
#include "tests/server/store/sqlite/lost_appends.h"
#include "tests/server/store/sqlite/summary.h"

namespace warpkin::server {
namespace {

using ::testing::AnyOf;
using ::testing::HasSubstr;

// A store on a faulty disk, beside the model of the writes that it has acknowledged.
struct Rig {
  absl::Status Open() {
    store.reset();
    WK_ASSIGN_OR_RETURN(store, OpenSqliteStore(folder.path()));
    return absl::OkStatus();
  }

  // Sends one write in `one_in` past the log, whatever its real size.
  WriteSize AnySize(unsigned one_in) {
    return random() % one_in == 0 ? WriteSize::kLarge : WriteSize::kSmall;
  }

  absl::Status Write(int large_one_in = 0, WriteSize size = WriteSize::kSmall) {
    Model next = acknowledged;
    absl::Status status = store->Write(next.Change(random, large_one_in), size).status();
    if (status.ok()) {
      acknowledged = next;
      in_doubt.reset();
    } else if (!in_doubt) {
      in_doubt = next;
    }
    return status;
  }

  // Whether the store holds what was acknowledged, with all or none of the write in doubt.
  testing::AssertionResult Recovers() {
    disk.Repair();
    const absl::Status opened = Open();
    const absl::StatusOr<Summary> found = opened.ok() ? LoadSummary(*store) : opened;
    if (!found.ok()) return testing::AssertionFailure() << found.status();
    if (in_doubt && *found == in_doubt->summary()) acknowledged = *in_doubt;
    in_doubt.reset();
    if (*found == acknowledged.summary()) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "found " << testing::PrintToString(*found) << "\nfor "
                                       << testing::PrintToString(acknowledged.summary());
  }

  // Writes, and now and then restarts, until the disk stops at a random call.
  void RunUntilStopped() {
    disk.StopAfter(std::lround(std::exp(std::uniform_real_distribution(0.0, 10.0)(random))));
    const bool restarts = random() % 2 == 0;
    // Without large series no space comes free, so the log lives long enough to be reused.
    const int large_one_in = random() % 2 == 0 ? 0 : 60;
    const unsigned past_log_one_in = random() % 2 == 0 ? 3 : 1'000;
    if (restarts) Open().IgnoreError();
    while (store && Write(large_one_in, AnySize(past_log_one_in)).ok()) {
      if (restarts && random() % 10 == 0) Open().IgnoreError();
      if (store && random() % 8 == 0) store->Tidy({}).IgnoreError();
      ++writes;
    }
    store.reset();
    ASSERT_TRUE(disk.has_failed());
  }

  std::mt19937 random{static_cast<unsigned>(Setting("WARPKIN_SEED", 1))};
  TemporaryFolder folder;
  FaultyDisk disk;
  std::unique_ptr<Store> store;
  Model acknowledged;
  std::optional<Model> in_doubt;
  int64_t writes = 0;
};

TEST(PowerLoss, KeepsEveryAcknowledgedWriteAndNoPartOfAnother) {
  Rig rig;
  ASSERT_TRUE(rig.Recovers());
  const int losses = Setting("WARPKIN_POWER_LOSSES", 100);
  for (int loss = 0; loss < losses; ++loss) {
    rig.RunUntilStopped();
    // Sometimes only the process dies at first. What it then serves must outlast the power cut.
    if (loss % 4 == 0) {
      ASSERT_TRUE(rig.Recovers()) << "before loss " << loss;
    }
    // Sometimes the power fails during recovery too.
    if (loss % 4 == 1) {
      rig.disk.CutPower(rig.random);
      rig.disk.StopAfter(static_cast<int64_t>(rig.random() % 100));
      rig.Open().IgnoreError();
    }
    rig.disk.StopAfter(0);
    rig.store.reset();
    rig.disk.CutPower(rig.random);
    ASSERT_TRUE(rig.Recovers()) << "after loss " << loss;
  }
  std::cout << losses << " power losses among " << rig.writes << " acknowledged writes\n";
}

TEST(PowerLoss, KeepsEachAcknowledgedWriteOfAGroupAndNoPartOfAnother) {
  constexpr int kWriters = 6;
  Rig rig;
  ASSERT_TRUE(rig.Recovers());
  const auto create = [](Transaction& t) {
    return t.CreateCollection("c", CollectionKind::kSeries, {});
  };
  ASSERT_TRUE(rig.store->Write(create).ok());
  // Each write of a writer replaces its two series with the next version.
  const auto version_of = [](int writer, int version) {
    return std::vector{MakeSeries(std::to_string(writer) + "a", 300, version),
                       MakeSeries(std::to_string(writer) + "b", 300, version)};
  };
  std::vector<int> acknowledged(kWriters);
  for (int loss = 0; loss < Setting("WARPKIN_POWER_LOSSES", 100) / 4; ++loss) {
    rig.disk.StopAfter(static_cast<int64_t>(rig.random() % 1'000));
    std::vector<std::jthread> writers;
    for (int writer = 0; writer < kWriters; ++writer) {
      writers.emplace_back([&, writer] {
        const auto put = [&](Transaction& t) {
          return t.PutSeries("c", version_of(writer, acknowledged[writer] + 1));
        };
        while (rig.store->Write(put).ok()) ++acknowledged[writer];
      });
    }
    writers.clear();
    rig.store.reset();
    rig.disk.CutPower(rig.random);
    rig.disk.Repair();
    ASSERT_TRUE(rig.Open().ok());
    std::map<std::string, int> found;
    const auto take = [&](const StoredCollection& collection) {
      for (const auto& one : collection.series)
        found[one->id] = static_cast<int>(one->values.data[0]);
      return absl::OkStatus();
    };
    ASSERT_EQ(rig.store->Load(take, nullptr), absl::OkStatus());
    for (int writer = 0; writer < kWriters; ++writer) {
      const int version = found[std::to_string(writer) + "a"];
      ASSERT_EQ(found[std::to_string(writer) + "b"], version);
      ASSERT_THAT(version - acknowledged[writer], AnyOf(0, 1));
      acknowledged[writer] = version;
    }
  }
}

TEST(PowerLoss, TheTestNoticesADiskThatIgnoresSyncs) {
  Rig rig;
  ASSERT_TRUE(rig.Recovers());
  rig.disk.set_ignores_syncs(true);
  bool recovers = true;
  for (int loss = 0; loss < 30 && recovers; ++loss) {
    rig.RunUntilStopped();
    rig.disk.CutPower(rig.random);
    recovers = rig.Recovers();
  }
  EXPECT_FALSE(recovers);
}

TEST(PowerLoss, ASmallWriteTakesOneSync) {
  Rig rig;
  ASSERT_TRUE(rig.Recovers());
  ASSERT_TRUE(rig.Write(0, WriteSize::kLarge).ok());
  ASSERT_TRUE(rig.Write().ok());
  const int64_t before = rig.disk.syncs();
  for (int i = 0; i < 10; ++i) {
    const auto append = [&](Transaction& change) {
      if (i == 0) WK_RETURN_IF_ERROR(change.CreateCollection("r", CollectionKind::kRecordings, {}));
      WK_RETURN_IF_ERROR(change.PutRecording("r", {{"id"}, 1, core::Clock::kNone}));
      return change.PutReceipt("r", {std::to_string(i)});
    };
    ASSERT_TRUE(rig.store->Write(append).ok());
  }
  ASSERT_TRUE(rig.store->Write([](Transaction&) { return absl::OkStatus(); }).ok());
  EXPECT_EQ(rig.disk.syncs() - before, 10);
}

// One fault, at each call in turn of making a store, writing, restarting and writing again.
TEST(DiskError, LeavesNothingOfTheFailedWriteAndRefusesLaterOnes) {
  int64_t call = 0;
  for (bool reached = true; reached; ++call) {
    SCOPED_TRACE(call);
    Rig rig;
    rig.disk.FailOnceAfter(call);
    absl::Status status;
    for (int step = 0; step < 12 && status.ok(); ++step) {
      const WriteSize size = step % 6 == 3 ? WriteSize::kLarge : WriteSize::kSmall;
      status = step % 6 == 0 ? rig.Open() : rig.Write(0, size);
    }
    if (!status.ok() && rig.store) {
      EXPECT_TRUE(absl::IsUnavailable(status)) << status;
      EXPECT_THAT(rig.Write().ToString(), HasSubstr("writes are off"));
    }
    rig.in_doubt.reset();
    rig.store.reset();
    reached = rig.disk.has_failed();
    ASSERT_TRUE(rig.Recovers()) << status;
    ASSERT_TRUE(rig.Write().ok());
    rig.disk.StopAfter(0);
    rig.store.reset();
    rig.disk.CutPower(rig.random);
    ASSERT_TRUE(rig.Recovers()) << status;
  }
  EXPECT_GT(call, 100);
  std::cout << call << " calls failed in turn\n";
}

TEST(DiskError, NeverShortensALoadOrABackup) {
  Rig rig;
  ASSERT_TRUE(rig.Recovers());
  for (int i = 0; i < 10; ++i) ASSERT_TRUE(rig.Write().ok());
  for (int64_t call = 0; call == 0 || rig.disk.has_failed(); ++call) {
    rig.disk.Repair();
    ASSERT_TRUE(rig.Open().ok());
    rig.disk.FailOnceAfter(call);
    const absl::StatusOr<Summary> loaded = LoadSummary(*rig.store);
    if (loaded.ok()) {
      ASSERT_EQ(*loaded, rig.acknowledged.summary()) << call;
    }
    std::string copy;
    const auto send = [&](std::string_view bytes) {
      copy += bytes;
      return absl::OkStatus();
    };
    const absl::Status sent = rig.store->Backup(send, nullptr);
    if (!sent.ok()) {
      ASSERT_TRUE(rig.disk.has_failed()) << sent;
      continue;
    }
    const TemporaryFolder restored;
    WriteFile(restored.path() / kStoreFileName, copy);
    const bool had_failed = rig.disk.has_failed();
    if (!had_failed) rig.disk.Repair();
    ASSERT_EQ(LoadSummary(restored.path()).value(), rig.acknowledged.summary()) << call;
  }
}

TEST(FullDisk, RefusesWritesWholeAndGoesOnOnceThereIsRoom) {
  Rig rig;
  ASSERT_TRUE(rig.Recovers());
  for (int round = 0; round < 40; ++round) {
    rig.disk.set_capacity(rig.store->DiskBytes() + static_cast<int64_t>(rig.random() % 500'000));
    absl::Status status;
    for (int i = 0; i < 1'000 && status.ok(); ++i) status = rig.Write(20, rig.AnySize(4));
    ASSERT_TRUE(absl::IsResourceExhausted(status)) << status;
    rig.in_doubt.reset();
    if (round % 2 == 0) {
      ASSERT_TRUE(rig.Recovers()) << "a restart on the full disk";
    }
    rig.disk.set_capacity(FaultyDisk::kNever);
    ASSERT_TRUE(rig.Write().ok());
    ASSERT_EQ(LoadSummary(*rig.store).value(), rig.acknowledged.summary());
  }
}

TEST(FullDisk, DroppingACollectionNeedsLittleRoom) {
  Rig rig;
  ASSERT_TRUE(rig.Recovers());
  std::vector<core::SeriesPtr> series(4'000);
  for (size_t i = 0; i < series.size(); ++i) series[i] = MakeSeries(std::to_string(i), 256);
  for (const char* name : {"old", "new"}) {
    ASSERT_TRUE(rig.store
                    ->Write([&](Transaction& transaction) {
                      transaction.CreateCollection(name, CollectionKind::kSeries, {}).IgnoreError();
                      return transaction.PutSeries(name, series);
                    })
                    .ok());
  }
  ASSERT_TRUE(rig.Open().ok());
  const int64_t full = rig.store->DiskBytes();
  rig.disk.set_capacity(full + (1 << 20));
  EXPECT_TRUE(
      rig.store->Write([](Transaction& change) { return change.DropCollection("old"); }).ok());
  EXPECT_LT(rig.store->DiskBytes(), full * 6 / 10);
}

TEST(FullDisk, ADiskThatTheStoreFilledCanBeEmptiedByDropping) {
  Rig rig;
  ASSERT_TRUE(rig.Recovers());
  rig.disk.set_capacity(24 << 20);
  const std::vector<core::SeriesPtr> series(1, MakeSeries("a", 500'000));
  const auto add = [&](int number) {
    return rig.store
        ->Write([&](Transaction& change) {
          WK_RETURN_IF_ERROR(
              change.CreateCollection(std::to_string(number), CollectionKind::kSeries, {}));
          return change.PutSeries(std::to_string(number), series);
        })
        .status();
  };
  // The first refusal empties the log, which may make room for more.
  for (int number = 0; number < 9; ++number) add(number).IgnoreError();
  ASSERT_TRUE(absl::IsResourceExhausted(add(9)));
  EXPECT_EQ(
      rig.store->Write([](Transaction& change) { return change.DropCollection("0"); }).status(),
      absl::OkStatus());
  EXPECT_EQ(add(9), absl::OkStatus());
}

TEST(FullDisk, ALargeWriteNeedsRoomOnlyOnce) {
  Rig rig;
  ASSERT_TRUE(rig.Recovers());
  rig.disk.set_capacity(5 << 20);
  const auto add = [](Transaction& change) {
    WK_RETURN_IF_ERROR(change.CreateCollection("c", CollectionKind::kSeries, {}));
    return change.PutSeries("c", std::vector{MakeSeries("a", 500'000)});
  };
  EXPECT_TRUE(absl::IsResourceExhausted(rig.store->Write(add).status()));
  EXPECT_EQ(rig.store->Write(add, WriteSize::kLarge).status(), absl::OkStatus());
}

TEST(FlippedBit, InTheDefinitionOfTheLogHidesNoAppend) {
  Rig rig;
  ASSERT_TRUE(rig.Recovers());
  const core::Recording empty({"r"}, 1, core::Clock::kNone);
  const std::vector<double> point = {1};
  const auto grown = std::make_shared<core::Recording>(empty.Appended({point, 1}, {}).value());
  const auto append = [&](Transaction& change) {
    WK_RETURN_IF_ERROR(change.CreateCollection("c", CollectionKind::kRecordings, {}));
    WK_RETURN_IF_ERROR(change.PutRecording("c", empty));
    return change.ChangeRecordings("c", std::vector<RecordingChange>{{grown, 0, 0}});
  };
  ASSERT_TRUE(rig.store->Write(append).ok());
  rig.store.reset();
  std::string file = ReadFile(rig.folder.path() / kStoreFileName);
  file.at(file.find("INTEGER PRIMARY KEY, entries")) ^= 1;
  const TemporaryFolder folder;
  WriteFile(folder.path() / kStoreFileName, file);
  EXPECT_EQ(LoadSummary(folder.path()).status().code(), absl::StatusCode::kDataLoss);
}

TEST(FlippedBit, IsNeverServed) {
  Rig rig;
  ASSERT_TRUE(rig.Recovers());
  for (int i = 0; i < 25; ++i) ASSERT_TRUE(rig.Write().ok());
  const RecordingsByKey latest = LoadRecordings(*rig.store);
  rig.store.reset();
  const std::string sound = ReadFile(rig.folder.path() / kStoreFileName);
  const Summary expected = rig.acknowledged.summary();
  const int flips = Setting("WARPKIN_FLIPS", 400);
  int refused = 0;
  for (int flip = 0; flip < flips; ++flip) {
    // Two in three go near the ends of pages, where the structure and the short rows are.
    constexpr size_t kPageBytes = 16'384;
    const size_t offsets[] = {rig.random() % kPageBytes, rig.random() % 32,
                              kPageBytes - 1 - rig.random() % 256};
    const size_t place =
        rig.random() % (sound.size() / kPageBytes) * kPageBytes + offsets[flip % 3];
    SCOPED_TRACE(place);
    std::string damaged = sound;
    damaged[place] = static_cast<char>(damaged[place] ^ (1 << (rig.random() % 8)));
    const TemporaryFolder folder;
    WriteFile(folder.path() / kStoreFileName, damaged);

    const absl::StatusOr<Summary> found = LoadSummary(folder.path());
    if (found.ok()) {
      ASSERT_EQ(*found, expected);
      continue;
    }
    ++refused;
    ASSERT_THAT(found.status().code(),
                AnyOf(absl::StatusCode::kDataLoss, absl::StatusCode::kFailedPrecondition))
        << found.status();

    // A rescue may fail, but if not it keeps everything that it does not report.
    const auto store = OpenSqliteStore(folder.path());
    auto dropped = store.ok() ? (*store)->DropDamaged() : store.status();
    if (!dropped.ok()) continue;
    Summary rest = LoadSummary(**store).value();
    CheckLostAppends(**store, latest, expected, *dropped, rest);
    ASSERT_THAT(rest, testing::IsSubsetOf(expected));
    ASSERT_EQ(rest.size() + dropped->size(), expected.size());
  }
  EXPECT_GT(refused, flips / 4);
  std::cout << flips << " flipped bits: " << refused << " refused, the rest harmless\n";
}

}  // namespace
}  // namespace warpkin::server
