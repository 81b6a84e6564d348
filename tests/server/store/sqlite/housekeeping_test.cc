// What is left in a store's folder, and what a full disk or a restore does to it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "common/status_macros.h"
#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/repack.h"
#include "server/store/sqlite/sqlite_store.h"
#include "tests/server/store/files.h"
#include "tests/server/store/sqlite/faulty_disk.h"
#include "tests/server/store/sqlite/summary.h"

namespace warpkin::server {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

std::string IdOf(int number) { return absl::StrFormat("secret%06d", number); }

class Housekeeping : public testing::Test {
 protected:
  Housekeeping() { Open(); }

  void Open() {
    store.reset();
    store = OpenSqliteStore(folder.path()).value();
  }

  // Makes a collection of series or recordings, and returns their ids in a random order.
  std::vector<std::string> Fill(const char* name, int count, size_t points,
                                CollectionKind kind = CollectionKind::kSeries) {
    std::vector<std::string> ids;
    for (int i = 0; i < count; ++i) ids.push_back(IdOf(next_id++));
    std::ranges::shuffle(ids, random);
    const auto fill = [&](Transaction& transaction) {
      WK_RETURN_IF_ERROR(transaction.CreateCollection(name, kind, {}));
      for (const std::string& id : ids) {
        const core::SeriesPtr series = MakeSeries(id, points);
        if (kind == CollectionKind::kSeries) {
          WK_RETURN_IF_ERROR(transaction.PutSeries(name, {&series, 1}));
          continue;
        }
        core::Recording recording({id}, 1, core::Clock::kNone);
        WK_RETURN_IF_ERROR(recording.Append(series->values.view(), {}));
        WK_RETURN_IF_ERROR(transaction.PutRecording(name, recording));
      }
      return absl::OkStatus();
    };
    EXPECT_EQ(store->Write(fill, WriteSize::kLarge).status(), absl::OkStatus());
    std::ranges::shuffle(ids, random);
    return ids;
  }

  absl::Status Delete(const char* name, std::span<const std::string> ids, WriteSize size) {
    return store->Write([&](Transaction& t) { return t.DeleteSeries(name, ids); }, size).status();
  }

  std::set<std::string> IdsInFiles() const {
    std::set<std::string> ids;
    for (const fs::path& path : fs::directory_iterator(folder.path())) {
      const std::string bytes = ReadFile(path);
      for (size_t at = bytes.find("secret"); at != bytes.npos; at = bytes.find("secret", at + 1)) {
        ids.insert(bytes.substr(at, IdOf(0).size()));
      }
    }
    return ids;
  }

  std::string Backup() {
    std::string copy;
    const auto send = [&](std::string_view bytes) {
      copy += bytes;
      return absl::OkStatus();
    };
    EXPECT_EQ(store->Backup(send, nullptr), absl::OkStatus());
    return copy;
  }

  std::mt19937 random{1};
  int next_id = 0;
  TemporaryFolder folder;
  fs::path file = folder.path() / kStoreFileName;
  FaultyDisk disk;
  std::unique_ptr<Store> store;
};

TEST_F(Housekeeping, WhatIsDeletedLeavesTheFiles) {
  Fill("dropped", 50, 3'000);
  const std::vector<std::string> ids = Fill("c", 20'000, 4);
  ASSERT_TRUE(store->Write([](Transaction& t) { return t.DropCollection("dropped"); }).ok());
  ASSERT_TRUE(Delete("c", std::span(ids).first(9'000), WriteSize::kMedium).ok());
  ASSERT_TRUE(Delete("c", std::span(ids).subspan(9'000, 5'000), WriteSize::kSmall).ok());
  ASSERT_TRUE(store->Tidy({}).ok());
  EXPECT_TRUE(IdsInFiles() == std::set(ids.begin() + 14'000, ids.end()));
  EXPECT_EQ(LoadSummary(*store).value().size(), 6'001);
}

TEST_F(Housekeeping, EarlierLabelsAndTagsLeaveTheFiles) {
  Fill("c", 0, 0);
  std::vector<core::SeriesPtr> all;
  std::vector<core::Metadata> entries;
  for (int i = 0; i < 300; ++i) {
    const std::string id = std::to_string(i);
    const core::Metadata first{.id = id, .label = IdOf(i), .tags = {{"name", IdOf(i)}}};
    const core::Values values = MakeSeries(id, i % 10 == 0 ? 5'000 : 20)->values;
    all.push_back(std::make_shared<core::Series>(core::Series{first, values}));
    if (i > 0) entries.push_back({.id = id, .label = std::string(i % 50, 'x')});
  }
  ASSERT_TRUE(store->Write([&](Transaction& t) { return t.PutSeries("c", all); }).ok());
  ASSERT_TRUE(store->Write([&](Transaction& t) { return t.Relabel("c", entries); }).ok());
  Open();
  EXPECT_THAT(IdsInFiles(), testing::ElementsAre(IdOf(0)));
  EXPECT_EQ(LoadSummary(*store).value().size(), 301);
}

TEST_F(Housekeeping, AppendedPointsLeaveTheFilesWithTheirRecording) {
  const auto append = [&](const std::string& id) {
    std::vector<double> values(2);  // They spell the id.
    std::memcpy(values.data(), id.data(), id.size());
    const core::Recording empty(core::Metadata{id}, 1, core::Clock::kNone);
    const RecordingChange change{
        .recording = std::make_shared<core::Recording>(empty.Appended({values, 1}, {}).value())};
    return store->Write([&](Transaction& transaction) {
      WK_RETURN_IF_ERROR(transaction.PutRecording("r", empty));
      return transaction.ChangeRecordings("r", {&change, 1});
    });
  };
  Fill("r", 0, 0, CollectionKind::kRecordings);
  ASSERT_TRUE(append(IdOf(0)).ok());
  for (const bool restart : {false, true}) {
    const std::vector<std::string> gone = {IdOf(1)};
    ASSERT_TRUE(append(gone[0]).ok());
    ASSERT_TRUE(store->Write([&](Transaction& t) { return t.DeleteRecordings("r", gone); }).ok());
    if (restart) {
      Open();
      ASSERT_TRUE(LoadSummary(*store).ok());
    }
    ASSERT_EQ(store->MergeAppends({}), absl::OkStatus());
    ASSERT_EQ(store->Tidy({}), absl::OkStatus());
    EXPECT_THAT(IdsInFiles(), testing::ElementsAre(IdOf(0))) << restart;
    EXPECT_THAT(LoadSummary(*store).value().at("r/" + IdOf(0)), HasSubstr("1x2"));
  }
}

TEST_F(Housekeeping, FilesArePrivateEvenIfTheyWereNot) {
  store.reset();
  fs::permissions(file, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add);
  Open();
  Fill("c", 1, 1);
  const auto check = [&](std::string_view) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.path())) {
      EXPECT_EQ(entry.status().permissions(), fs::perms::owner_read | fs::perms::owner_write)
          << entry;
    }
    return absl::OkStatus();
  };
  EXPECT_EQ(store->Backup(check, nullptr), absl::OkStatus());
}

TEST_F(Housekeeping, HalfOfEverythingCanBeDeletedWithNoByteFree) {
  const std::vector<std::string> series = Fill("s", 4'000, 256);
  const std::vector<std::string> recordings = Fill("r", 4'000, 256, CollectionKind::kRecordings);
  const int64_t full = store->DiskBytes();
  disk.set_capacity(full);
  EXPECT_EQ(Delete("s", std::span(series).first(2'000), WriteSize::kMedium), absl::OkStatus());
  EXPECT_LT(store->DiskBytes(), full * 85 / 100);
  disk.set_capacity(store->DiskBytes());
  const auto remove = [&](Transaction& transaction) {
    return transaction.DeleteRecordings("r", std::span(recordings).first(2'000));
  };
  EXPECT_EQ(store->Write(remove).status(), absl::OkStatus());
  EXPECT_LT(store->DiskBytes(), full * 75 / 100);
  EXPECT_EQ(LoadSummary(*store).value().size(), 4'002);
  disk.set_capacity(store->DiskBytes());
  EXPECT_TRUE(store->Write([](Transaction& t) { return t.DropCollection("s"); }).ok());
}

TEST_F(Housekeeping, ARecordingCanBeTrimmedWithNoByteFree) {
  const auto recording =
      std::make_shared<core::Recording>(core::Metadata{"a"}, 1, core::Clock::kNone);
  ASSERT_TRUE(recording->Append(MakeSeries("a", 500'000)->values.view(), {}).ok());
  Fill("r", 0, 0, CollectionKind::kRecordings);
  const auto put = [&](Transaction& t) { return t.PutRecording("r", *recording); };
  ASSERT_TRUE(store->Write(put, WriteSize::kLarge).ok());
  const int64_t full = store->DiskBytes();
  disk.set_capacity(full);

  recording->Trim(450'000);
  const RecordingChange change{.recording = recording, .old_length = recording->length()};
  const auto shorten_retention = [&](Transaction& transaction) {
    WK_RETURN_IF_ERROR(transaction.ChangeSettings("r", {}));
    return transaction.ChangeRecordings("r", {&change, 1});
  };
  EXPECT_EQ(store->Write(shorten_retention, WriteSize::kMedium).status(), absl::OkStatus());
  EXPECT_LT(store->DiskBytes(), full / 2);
  Summary expected;
  Summarize({.name = "r", .kind = CollectionKind::kRecordings, .recordings = {recording}},
            expected);
  EXPECT_EQ(LoadSummary(*store).value(), expected);
}

TEST_F(Housekeeping, ADeleteOnAFullDiskIsWholeOrAbsentAfterAPowerCut) {
  const std::vector<std::string> ids = Fill("c", 1'500, 256);
  size_t deleted = 0;
  int cuts_after_the_commit = 0;
  for (int64_t calls = 1; deleted < 1'200; calls += 1 + calls / 2) {
    disk.set_capacity(store->DiskBytes());
    disk.StopAfter(calls);
    const bool acknowledged =
        Delete("c", std::span(ids).subspan(deleted, 400), WriteSize::kMedium).ok();
    store.reset();
    const bool cut_short = disk.has_failed();
    disk.CutPower(random);
    disk.Repair();
    disk.set_capacity(FaultyDisk::kNever);
    Open();
    const size_t gone = ids.size() + 1 - LoadSummary(*store).value().size() - deleted;
    ASSERT_TRUE(gone == 400 || (gone == 0 && !acknowledged)) << gone << " after " << calls;
    if (gone > 0 && cut_short) ++cuts_after_the_commit;
    deleted += gone;
  }
  EXPECT_GT(cuts_after_the_commit, 0);
}

TEST_F(Housekeeping, ACopyOverACrashedStoreIsRefusedWithTheCureOrRestored) {
  Fill("kept", 10, 10);
  const Summary expected = LoadSummary(*store).value();
  const std::string backup = Backup();
  store.reset();
  const std::string cold_copy = ReadFile(file);
  Open();
  const std::vector<std::string> later = Fill("later", 10, 10);

  const TemporaryFolder with_empty_log;
  fs::copy(folder.path(), with_empty_log.path());
  const TemporaryFolder with_log;
  ASSERT_TRUE(Delete("later", later, WriteSize::kSmall).ok());
  fs::copy(folder.path(), with_log.path());
  const TemporaryFolder with_journal;
  const auto crash = [&](Transaction& transaction) {
    WK_RETURN_IF_ERROR(transaction.PutSeries("later", std::vector{MakeSeries("a", 1'500'000)}));
    fs::copy(folder.path(), with_journal.path());
    return absl::OkStatus();
  };
  ASSERT_TRUE(store->Write(crash, WriteSize::kLarge).ok());

  for (const std::string& copy : {backup, cold_copy}) {
    for (const auto& [crashed, log] :
         {std::pair(&with_log, "warpkin.db-wal"), std::pair(&with_journal, "warpkin.db-journal"),
          std::pair(&with_empty_log, "")}) {
      const TemporaryFolder restored;
      fs::copy(crashed->path(), restored.path());
      WriteFile(restored.path() / kStoreFileName, copy);
      if (*log != 0) {
        EXPECT_THAT(LoadSummary(restored.path()).status().ToString(),
                    HasSubstr(std::string("To restore the backup, remove ") + log));
        EXPECT_TRUE(ReadFile(restored.path() / kStoreFileName) == copy);
        fs::remove(restored.path() / log);
      }
      EXPECT_EQ(LoadSummary(restored.path()).value(), expected) << log;
    }
  }
}

TEST(Repacking, MovesEachRowOnceThoughTheLastRowsWereDeleted) {
  const TemporaryFolder folder;
  const auto connection = Connection::Open(folder.path() / "t", Connection::Mode::kCreate).value();
  ASSERT_TRUE(connection->RunScript("CREATE TABLE t (x); INSERT INTO t VALUES (1), (2), (3)").ok());
  const Repack repack{.table = "t", .last_rowid = 1'000};
  EXPECT_TRUE(MoveRows(*connection, repack, 2).value());
  EXPECT_TRUE(MoveRows(*connection, repack, 2).value());
  EXPECT_FALSE(MoveRows(*connection, repack, 2).value());
  EXPECT_EQ(connection->Integer("SELECT sum(x) FROM t").value(), 6);
}

TEST(ReusedStatement, StartsAfreshAndFollowsTheSchema) {
  const TemporaryFolder folder;
  const auto connection = Connection::Open(folder.path() / "t", Connection::Mode::kCreate).value();
  ASSERT_TRUE(connection->RunScript("CREATE TABLE t (x); INSERT INTO t VALUES (1), (2)").ok());
  EXPECT_EQ(connection->Integer("SELECT * FROM t").value(), 1);
  EXPECT_EQ(connection->Integer("SELECT * FROM t").value(), 1);
  ASSERT_TRUE(connection->RunScript("DROP TABLE t; CREATE TABLE t AS SELECT 7, 8").ok());
  EXPECT_EQ(connection->Integer("SELECT * FROM t").value(), 7);
  ASSERT_TRUE(connection->Run("SELECT ?", {int64_t{5}}).ok());
  EXPECT_EQ(connection->Integer("SELECT ?").value(), 0);
}

}  // namespace
}  // namespace warpkin::server
