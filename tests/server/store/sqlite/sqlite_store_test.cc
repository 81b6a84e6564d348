#include "server/store/sqlite/sqlite_store.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <future>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/store/sqlite/connection.h"
#include "tests/server/store/contract.h"
#include "tests/server/store/files.h"
#include "tests/server/store/sqlite/format_one.h"
#include "tests/server/store/sqlite/summary.h"

namespace warpkin::server {
namespace {

namespace fs = std::filesystem;
using ::absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;

OpenStore InANewFolder() {
  return [folder = std::make_shared<TemporaryFolder>()] { return OpenSqliteStore(folder->path()); };
}

INSTANTIATE_TEST_SUITE_P(Sqlite, StoreContract, testing::Values(InANewFolder));

class SqliteStoreTest : public testing::Test {
 protected:
  void Open() {
    store.reset();
    store = OpenSqliteStore(folder.path()).value();
  }

  void RunSql(const std::string& sql) {
    store.reset();
    RunSqlOn(file, sql);
  }

  // Puts series "0", "1" and so on, of 2 KiB each, into a new collection.
  void Fill(const char* name, size_t count) {
    std::vector<core::SeriesPtr> series(count);
    for (size_t i = 0; i < count; ++i) series[i] = MakeSeries(std::to_string(i), 256);
    ASSERT_TRUE(store
                    ->Write([&](Transaction& transaction) {
                      WK_RETURN_IF_ERROR(
                          transaction.CreateCollection(name, CollectionKind::kSeries, {}));
                      return transaction.PutSeries(name, series);
                    })
                    .ok());
  }

  TemporaryFolder folder;
  fs::path file = folder.path() / kStoreFileName;
  std::unique_ptr<Store> store;
};

TEST_F(SqliteStoreTest, ReadsFormatOne) {
  RunSql(kFormatOne);
  const core::Series series{{"a", "left", {{"age", 41.0}, {"site", "Oslo"}}}, {{1, 2, 3, -4.5}, 2}};
  const core::Values points{{1, std::nan(""), 3, 4, 5, 6}, 2};
  const core::Recording recording =
      core::Recording({"r"}, 2, core::Clock::kUtc, {.incarnation = 7831345745265158286})
          .Appended(points.view(), std::vector{100.0, 101.0, 102.5})
          .value();
  core::Comparison erp{core::Measure::Parse("erp").value(), core::Window::Parse("2.5%").value()};
  erp.parameters.Set("epsilon", 0.1);
  erp.parameters.Set("gap", -1.5);
  core::Comparison dtw{.window = core::Window::Radius(12)};
  dtw.parameters.Set("gap", 0);
  Summary expected;
  Summarize({.name = "gait",
             .settings = {.comparison = erp,
                          .normalize = core::Normalize::kCenter,
                          .lengths = core::Lengths::kNative,
                          .channels = 2},
             .series = {std::make_shared<core::Series>(series)}},
            expected);
  Summarize({.name = "ecg",
             .kind = CollectionKind::kRecordings,
             .settings = {.comparison = dtw, .channels = 2},
             .recordings = {std::make_shared<core::Recording>(recording)}},
            expected);
  EXPECT_EQ(LoadSummary(folder.path()).value(), expected);
}

TEST_F(SqliteStoreTest, CreatesAPrivateFolderAndLocksIt) {
  const fs::path nested = folder.path() / "a" / "b" / "";
  store = OpenSqliteStore(nested).value();
  EXPECT_EQ(fs::status(nested).permissions() & fs::perms::all, fs::perms::owner_all);
  EXPECT_THAT(OpenSqliteStore(nested).status(), Fails(StatusCode::kFailedPrecondition, "in use"));
  store.reset();
  EXPECT_TRUE(OpenSqliteStore(nested).ok());
  EXPECT_THAT(OpenSqliteStore(nested / kStoreFileName).status(),
              Fails(StatusCode::kFailedPrecondition, "Not a directory"));
}

TEST_F(SqliteStoreTest, RefusesANewerFormatUntouched) {
  Open();
  RunSql("PRAGMA user_version = 3");
  const std::string before = ReadFile(file);
  const auto changed = fs::last_write_time(folder.path());
  EXPECT_THAT(OpenSqliteStore(folder.path()).status(),
              Fails(StatusCode::kFailedPrecondition, "format 3"));
  EXPECT_EQ(ReadFile(file), before);
  EXPECT_EQ(fs::last_write_time(folder.path()), changed);
}

TEST_F(SqliteStoreTest, RefusesAForeignEmptyOrCutFile) {
  Open();
  Fill("c", 100);
  store.reset();
  const std::string whole = ReadFile(file);
  for (const std::string& content :
       {std::string(), std::string(200, 'x'), whole.substr(0, whole.size() - 16'384)}) {
    WriteFile(file, content);
    EXPECT_THAT(LoadSummary(folder.path()).status(), Fails(StatusCode::kDataLoss, "damaged"));
    EXPECT_EQ(ReadFile(file), content);
  }
}

TEST_F(SqliteStoreTest, NamesWhatIsDamagedAndDropsOnlyThat) {
  RunSql(kFormatOne);
  Open();
  Fill("c", 2);
  RunSql("UPDATE series_3 SET label = 'x' WHERE id = '1'; DELETE FROM pieces_2 WHERE start = 2");
  Open();
  const auto recording = testing::ContainsRegex("recording .r. of collection .ecg.");
  const auto series = testing::ContainsRegex("series .1. of collection .c.");
  const absl::Status status = LoadSummary(*store).status();
  EXPECT_THAT(status.ToString(), testing::AllOf(HasSubstr("DATA_LOSS"), recording, series));
  EXPECT_THAT(store->DropDamaged().value(), ElementsAre(recording, series));
  EXPECT_THAT(LoadSummary(*store).value(),
              ElementsAre(Key("c"), Key("c/0"), Key("ecg"), Key("gait"), Key("gait/a")));
}

// Puts the receipts "`first`" and so on into the collection "ecg" of kFormatOne.
absl::Status PutReceipts(Store& store, int first, int count) {
  return store
      .Write([&](Transaction& transaction) {
        for (int i = first; i < first + count; ++i) {
          WK_RETURN_IF_ERROR(
              transaction.PutReceipt("ecg", {std::to_string(i), -1, {2, 3, 4, 5, 6}}));
        }
        return absl::OkStatus();
      })
      .status();
}

TEST_F(SqliteStoreTest, KeepsAReceiptForItsWritesAndThenForgetsIt) {
  constexpr int kCount = 200;
  const auto kept_after = [&](int64_t commits, int first) {
    RunSql(
        absl::StrCat("UPDATE commits SET count = ", commits, ", checksum = ", Checksum({commits})));
    Open();
    EXPECT_EQ(PutReceipts(*store, first, kCount), absl::OkStatus());
    int kept = 0;
    for (int i = 0; i < kCount; ++i)
      kept += store->FindReceipt("ecg", std::to_string(i)).value() ? 1 : 0;
    return kept;
  };
  RunSql(kFormatOne);
  Open();
  EXPECT_EQ(kept_after(100, 0), kCount);
  EXPECT_EQ(kept_after(100 + kWritesToKeepReceipt, kCount), kCount);
  EXPECT_LT(kept_after(101 + kWritesToKeepReceipt, 2 * kCount), kCount / 4);
}

TEST_F(SqliteStoreTest, ReportsADamagedReceiptAndKeepsTheOthers) {
  RunSql(kFormatOne);
  Open();
  ASSERT_EQ(PutReceipts(*store, 0, 2), absl::OkStatus());
  RunSql("UPDATE receipts_2 SET points = 7 WHERE token = '0'");
  Open();
  EXPECT_THAT(LoadSummary(*store).status(), Fails(StatusCode::kDataLoss, "token of an append"));
  EXPECT_EQ(store->DropDamaged().value().size(), 1);
  EXPECT_EQ(store->FindReceipt("ecg", "0").value(), std::nullopt);
  EXPECT_EQ(store->FindReceipt("ecg", "1").value(), (AppendReceipt{"1", -1, {2, 3, 4, 5, 6}}));
}

TEST_F(SqliteStoreTest, ReportsADamagedRowLength) {
  Open();
  Fill("c", 0);
  const std::vector series = {MakeSeries("needle", 1'000)};
  ASSERT_TRUE(store->Write([&](Transaction& t) { return t.PutSeries("c", series); }).ok());
  store.reset();
  // The row starts with its size, its number and its columns' sizes. These claim 2 GB of points.
  constexpr std::string_view kStart =
      "\x87\xa9\xa2\xe9\x6f\x01\x0b\x19\x0d\x0c\x09\x8e\xd2\xc5\xd3\x38\x06needle";
  constexpr size_t kPageBytes = 16'384;
  std::string damaged = ReadFile(file);
  const size_t page = damaged.find("needle") / kPageBytes * kPageBytes;
  damaged.replace(page + 8, 2, "\x01\x01");  // Where the page's first row is.
  damaged.replace(page + 0x101, kStart.size(), kStart);
  WriteFile(file, damaged);
  EXPECT_THAT(LoadSummary(folder.path()).status(), Fails(StatusCode::kDataLoss, "too big"));
}

TEST_F(SqliteStoreTest, RefusesALogThatWasDamagedAfterACrash) {
  Open();
  for (const char* name : {"a", "b", "c"}) Fill(name, 1);
  const std::string log = ReadFile(file.string() + "-wal");
  // Spoiling the header loses every write, and spoiling the last page the last write.
  for (const auto& [place, lost] : {std::pair(size_t{20}, 3), std::pair(log.size() - 1, 1)}) {
    const TemporaryFolder crashed;
    fs::copy(folder.path(), crashed.path());
    std::string damaged = log;
    ++damaged[place];
    WriteFile(crashed.path() / "warpkin.db-wal", damaged);
    const std::string loss = "the last " + std::to_string(lost) + " of the acknowledged writes";
    for (int start = 0; start < 2; ++start) {
      EXPECT_THAT(LoadSummary(crashed.path()).status(), Fails(StatusCode::kDataLoss, loss));
    }
    EXPECT_EQ(ReadFile(crashed.path() / "warpkin.db-wal"), damaged);
    EXPECT_THAT(OpenSqliteStore(crashed.path()).value()->DropDamaged().value(),
                ElementsAre(HasSubstr(loss)));
    EXPECT_EQ(LoadSummary(crashed.path()).value().size(), 2 * (3 - lost));
  }
}

TEST_F(SqliteStoreTest, ACleanStopLeavesOneFile) {
  Open();
  Fill("c", 1);
  store.reset();
  EXPECT_THAT(std::vector<fs::path>(fs::directory_iterator(folder.path()), {}), ElementsAre(file));
}

TEST_F(SqliteStoreTest, GivesSpaceBackAfterDeletes) {
  Open();
  Fill("c", 5'000);
  const int64_t full = store->DiskBytes();
  std::vector<std::string> ids;
  for (int i = 0; i < 5'000; ++i) {
    if (i % 10 != 0) ids.push_back(std::to_string(i));
  }
  ASSERT_TRUE(store->Write([&](Transaction& t) { return t.DeleteSeries("c", ids); }).ok());
  EXPECT_LT(store->DiskBytes(), full * 3 / 10);
  EXPECT_EQ(LoadSummary(*store).value().size(), 501);
}

TEST_F(SqliteStoreTest, ABackupRestoresTheMomentOfItsStartWhileWritesGoOn) {
  Open();
  Fill("c", 2'000);
  const Summary expected = LoadSummary(*store).value();
  std::mt19937 random(3);
  Model model;
  std::string copy;
  int writes_while_copying = 0;
  const auto send = [&](std::string_view bytes) {
    EXPECT_LE(bytes.size(), 1 << 20);
    const auto discard = [](std::string_view) { return absl::OkStatus(); };
    EXPECT_TRUE(!copy.empty() || store->Backup(discard, nullptr).ok());
    copy += bytes;
    return absl::OkStatus();
  };
  const auto write_meanwhile = [&] {
    writes_while_copying += copy.empty() ? 1 : 0;
    const WriteSize size = random() % 2 == 0 ? WriteSize::kLarge : WriteSize::kSmall;
    const auto write = [&] { return store->Write(model.Change(random), size); };
    return !std::async(std::launch::async, write).get().ok();
  };
  ASSERT_TRUE(store->Backup(send, write_meanwhile).ok());
  EXPECT_GT(writes_while_copying, 2);
  EXPECT_FALSE(fs::exists(file.string() + ".partial"));

  const TemporaryFolder restored;
  WriteFile(restored.path() / kStoreFileName, copy);
  store = OpenSqliteStore(restored.path()).value();
  EXPECT_EQ(LoadSummary(*store).value(), expected);
  ASSERT_TRUE(store->Write([](Transaction& t) { return t.DropCollection("c"); }).ok());
  EXPECT_LT(store->DiskBytes(), 100'000);
}

TEST_F(SqliteStoreTest, LoadAndBackupStopWhenAsked) {
  Open();
  Fill("c", 1'000);
  const auto take = [](const auto&) { return absl::UnknownError("went on"); };
  EXPECT_TRUE(absl::IsCancelled(store->Load(take, [] { return true; })));
  EXPECT_TRUE(absl::IsCancelled(store->Backup(take, [] { return true; })));
  EXPECT_FALSE(fs::exists(file.string() + ".partial"));
  EXPECT_EQ(LoadSummary(*store).value().size(), 1'001);
}

}  // namespace
}  // namespace warpkin::server
