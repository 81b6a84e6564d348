// Opening a store in format 1, also on a disk that fails meanwhile.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "server/store/sqlite/commit_counter.h"
#include "tests/server/store/files.h"
#include "tests/server/store/sqlite/faulty_disk.h"
#include "tests/server/store/sqlite/format_one.h"
#include "tests/server/store/sqlite/summary.h"

namespace warpkin::server {
namespace {

using ::testing::HasSubstr;

// What format 1 asked of SQLite when it made a file.
constexpr char kFileSettings[] = "PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL;";

struct OldStore {
  explicit OldStore(const std::string& change = "") {
    RunSqlOn(file, std::string(kFileSettings) + kFormatOne + "PRAGMA journal_mode = WAL;" + change);
  }

  int format() const {
    constexpr size_t kLastByteOfVersion = 63;
    return ReadFile(file).at(kLastByteOfVersion);
  }

  TemporaryFolder folder;
  std::filesystem::path file = folder.path() / kStoreFileName;
};

Summary WholeContent() { return LoadSummary(OldStore().folder.path()).value(); }

TEST(Upgrade, GivesAStoreThatTakesWhatFormatTwoAdds) {
  const OldStore old;
  const auto add_receipt = [](Transaction& change) { return change.PutReceipt("ecg", {"t"}); };
  ASSERT_EQ(OpenSqliteStore(old.folder.path()).value()->Write(add_receipt).status(),
            absl::OkStatus());
  EXPECT_EQ(old.format(), 2);
  EXPECT_EQ(LoadSummary(old.folder.path()).value(), WholeContent());
  EXPECT_TRUE(OpenSqliteStore(old.folder.path()).value()->FindReceipt("ecg", "t").value());
}

TEST(Upgrade, OutlastsAPowerCutAtEveryCall) {
  const Summary expected = WholeContent();
  std::mt19937 random(Setting("WARPKIN_SEED", 1));
  int64_t call = 0;
  for (bool reached = true; reached; ++call) {
    const OldStore old;
    FaultyDisk disk;
    disk.StopAfter(call);
    OpenSqliteStore(old.folder.path()).IgnoreError();
    reached = disk.has_failed();
    disk.CutPower(random);
    disk.Repair();
    const absl::StatusOr<Summary> found = LoadSummary(old.folder.path());
    ASSERT_EQ(found.status(), absl::OkStatus()) << call;
    ASSERT_EQ(*found, expected) << call;
  }
  EXPECT_GT(call, 30);
}

TEST(Upgrade, OnAFullDiskLeavesFormatOne) {
  const OldStore old;
  {
    FaultyDisk disk;
    disk.set_capacity(static_cast<int64_t>(std::filesystem::file_size(old.file)));
    EXPECT_TRUE(absl::IsResourceExhausted(OpenSqliteStore(old.folder.path()).status()));
  }
  EXPECT_EQ(old.format(), 1);
  EXPECT_EQ(LoadSummary(old.folder.path()).value(), WholeContent());
}

TEST(Upgrade, GivesDamageNoNewChecksum) {
  const OldStore settings("UPDATE collections SET gap = '-2.5' WHERE key = 1");
  EXPECT_THAT(LoadSummary(settings.folder.path()).status().ToString(), HasSubstr("are damaged"));
  EXPECT_EQ(settings.format(), 1);

  const OldStore series("UPDATE series_1 SET label = 'right'");
  EXPECT_THAT(LoadSummary(series.folder.path()).status().ToString(), HasSubstr("damaged on disk"));
}

TEST(Upgrade, NeverServesAFlippedBit) {
  constexpr size_t kPageBytes = 16'384;
  const Summary expected = WholeContent();
  const std::string sound = ReadFile(OldStore().file);
  std::mt19937 random(Setting("WARPKIN_SEED", 1));
  int refused = 0;
  for (int flip = 0; flip < Setting("WARPKIN_FLIPS", 400) / 2; ++flip) {
    // The structure is at the start of a page, and these few rows are at its end.
    const size_t offset = flip % 2 == 0 ? random() % 16 : kPageBytes - 1 - random() % 128;
    const size_t place = random() % (sound.size() / kPageBytes) * kPageBytes + offset;
    std::string damaged = sound;
    damaged[place] = static_cast<char>(damaged[place] ^ (1 << (random() % 8)));
    const TemporaryFolder folder;
    WriteFile(folder.path() / kStoreFileName, damaged);
    const absl::StatusOr<Summary> found = LoadSummary(folder.path());
    ASSERT_EQ(found.value_or(expected), expected) << place;
    if (!found.ok()) ++refused;
  }
  EXPECT_GT(refused, 0);
}

TEST(Upgrade, WaitsUntilLostWritesAreGivenUp) {
  const OldStore old;
  CommitCounter(old.folder.path() / "warpkin.db-commits").Note(6);
  EXPECT_THAT(LoadSummary(old.folder.path()).status().ToString(), HasSubstr("the last 1 of"));
  EXPECT_EQ(old.format(), 1);
  EXPECT_EQ(OpenSqliteStore(old.folder.path()).value()->DropDamaged().value().size(), 1);
  EXPECT_EQ(LoadSummary(old.folder.path()).value(), WholeContent());
}

}  // namespace
}  // namespace warpkin::server
