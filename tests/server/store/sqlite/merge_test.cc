// The log of appends and its merging, also on a disk that fails meanwhile.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/sqlite_store.h"
#include "tests/server/store/files.h"
#include "tests/server/store/sqlite/faulty_disk.h"
#include "tests/server/store/sqlite/format_one.h"
#include "tests/server/store/sqlite/summary.h"

namespace warpkin::server {
namespace {

using core::Recording;
using ::testing::HasSubstr;

constexpr int kSensors = 40;
constexpr int64_t kKept = 1'500;

// Sensors of all clocks and of one or two channels, which keep their last points.
struct Feed {
  Feed() {
    for (int i = 0; i < kSensors; ++i) collection.recordings.push_back(Fresh(i));
  }

  static core::RecordingPtr Fresh(int number) {
    return std::make_shared<Recording>(core::Metadata{std::to_string(number)}, 1 + number % 2,
                                       static_cast<core::Clock>(number % 3));
  }

  static Recording Grown(const Recording& old, int count, std::mt19937& random) {
    core::Values values{std::vector<double>(size_t{1} * count * old.channels()), old.channels()};
    for (double& value : values.data)
      value = random() % 9 == 0 ? NAN : static_cast<double>(random());
    std::vector<double> times(old.clock() == core::Clock::kNone ? 0 : count);
    std::iota(times.begin(), times.end(), static_cast<double>(old.length()));
    Recording grown = old.Appended(values.view(), times).value();
    grown.Trim(grown.length() - kKept);
    return grown;
  }

  absl::Status Create(Transaction& transaction) const {
    WK_RETURN_IF_ERROR(transaction.CreateCollection("c", collection.kind, {}));
    for (const auto& recording : collection.recordings) {
      WK_RETURN_IF_ERROR(transaction.PutRecording("c", *recording));
    }
    return absl::OkStatus();
  }

  // Now and then it also brings a large append, fills gaps, or replaces a recording.
  Store::Change Tick(std::mt19937& random) {
    std::vector<RecordingChange> changes;
    for (core::RecordingPtr& old : collection.recordings) {
      const auto count = static_cast<int>(1 + random() % (random() % 200 == 0 ? 3'000 : 250));
      Recording next = Grown(*old, count, random);
      RecordingChange change{.old_first = old->first(), .old_length = old->length()};
      const int64_t late = old->length() - 20 - static_cast<int64_t>(random() % 4'000);
      if (late >= next.first()) {
        next.FillGaps(late, {std::vector(size_t{20} * next.channels(), 0.5), next.channels()});
        change.filled.push_back({late, late + 20});
      }
      old = change.recording = std::make_shared<Recording>(std::move(next));
      changes.push_back(std::move(change));
    }
    const auto number = static_cast<int>(random() % (size_t{5} * kSensors));
    const core::RecordingPtr fresh = number < kSensors ? Fresh(number) : nullptr;
    if (fresh) collection.recordings[number] = fresh;
    return [changes, fresh](Transaction& transaction) {
      WK_RETURN_IF_ERROR(transaction.ChangeRecordings("c", changes));
      return fresh ? transaction.PutRecording("c", *fresh) : absl::OkStatus();
    };
  }

  Summary summary() const {
    Summary summary;
    Summarize(collection, summary);
    return summary;
  }

  StoredCollection collection{"c", CollectionKind::kRecordings};
};

class MergeTest : public testing::Test {
 protected:
  void Start() {
    store = OpenSqliteStore(folder.path()).value();
    ASSERT_TRUE(store->Write([&](Transaction& change) { return feed.Create(change); }).ok());
  }

  int64_t Select(const std::string& sql) const {
    return Connection::Open(file, Connection::Mode::kRead).value()->Integer(sql).value();
  }

  std::mt19937 random{static_cast<unsigned>(Setting("WARPKIN_SEED", 1))};
  TemporaryFolder folder;
  std::filesystem::path file = folder.path() / kStoreFileName;
  std::unique_ptr<Store> store;
  Feed feed;
};

TEST_F(MergeTest, WritersAloneKeepTheLogAndThePiecesBounded) {
  Start();
  for (int tick = 0; tick < 120; ++tick) {
    ASSERT_EQ(store->Write(feed.Tick(random)).status(), absl::OkStatus());
    ASSERT_LT(Select("SELECT sum(length(entries)) FROM appends_1"), 3 << 20) << tick;
    ASSERT_LT(Select("SELECT sum(length(points)) FROM pieces_1"), kSensors * kKept * 24) << tick;
  }
  EXPECT_EQ(LoadSummary(*store).value(), feed.summary());
  ASSERT_EQ(store->MergeAppends({}), absl::OkStatus());
  EXPECT_LT(Select("SELECT sum(length(entries)) FROM appends_1"), 1 << 20);
  EXPECT_EQ(LoadSummary(*store).value(), feed.summary());
}

TEST_F(MergeTest, ACollectionThatIsMadeAgainMidwayLosesNothing) {
  Start();
  for (int ticks = 16; ticks < 24; ++ticks) {
    for (int i = 0; i < ticks; ++i) ASSERT_TRUE(store->Write(feed.Tick(random)).ok());
    feed = Feed();
    Feed grown = feed;
    const Store::Change tick = grown.Tick(random);
    const auto make_again = [&](Transaction& change) {
      WK_RETURN_IF_ERROR(change.DropCollection("c"));
      WK_RETURN_IF_ERROR(feed.Create(change));
      return tick(change);
    };
    ASSERT_TRUE(store->Write(make_again).ok());
    feed = grown;
    ASSERT_EQ(store->MergeAppends({}), absl::OkStatus());
    ASSERT_EQ(LoadSummary(*store).value(), feed.summary()) << ticks;
  }
}

TEST_F(MergeTest, OutlastsPowerLossesWithNothingLostOrDoubled) {
  FaultyDisk disk;
  Start();
  for (int loss = 0; loss < Setting("WARPKIN_POWER_LOSSES", 100) / 3; ++loss) {
    disk.StopAfter(static_cast<int64_t>(random() % 1'000));
    Feed in_doubt = feed;
    while (store->Write(in_doubt.Tick(random)).ok()) {
      feed = in_doubt;
      if (loss % 2 == 0) store->MergeAppends({}).IgnoreError();
    }
    store.reset();
    disk.CutPower(random);
    disk.Repair();
    store = OpenSqliteStore(folder.path()).value();
    const Summary found = LoadSummary(*store).value();
    if (found == in_doubt.summary()) feed = in_doubt;
    ASSERT_EQ(found, feed.summary()) << loss;
  }
  store.reset();
  EXPECT_GT(Select("SELECT count(*) FROM recordings_1 WHERE first > 0"), kSensors / 2);
}

TEST_F(MergeTest, NamesADamagedAppendAndKeepsWhatWasMerged) {
  Start();
  for (int tick = 0; tick < 3; ++tick) ASSERT_TRUE(store->Write(feed.Tick(random)).ok());
  store.reset();
  RunSqlOn(file, "UPDATE appends_1 SET entries = zeroblob(9) WHERE key = 0");
  store = OpenSqliteStore(folder.path()).value();
  EXPECT_THAT(LoadSummary(*store).status().ToString(),
              testing::AllOf(HasSubstr("1 of the latest appends of collection \"c\""),
                             HasSubstr("the points from position 0 on in recording")));
  ASSERT_TRUE(store->DropDamaged().ok());
  EXPECT_EQ(LoadSummary(*store).value().size(), 1 + kSensors);
}

TEST_F(MergeTest, JoinsTheSmallPiecesOfFormatOne) {
  constexpr int64_t kLength = 3'000;
  const int64_t checksum = Checksum({"s", "", Blob(), 2, "none", kLength});
  std::string sql = absl::StrCat(kFormatOne, "BEGIN; INSERT INTO recordings_2 VALUES ",
                                 "('s', '', x'', 2, 'none', ", kLength, ", ", checksum, ");");
  for (int64_t start = 0; start < kLength; ++start) {
    absl::StrAppend(&sql, "INSERT INTO pieces_2 VALUES ('s', ", start, ", zeroblob(16), x'', ",
                    Checksum({"s", start, Blob{std::string(16, '\0')}, Blob()}), ");");
  }
  RunSqlOn(file, sql + "COMMIT");
  const Summary first = LoadSummary(folder.path()).value();
  EXPECT_THAT(first.at("ecg/s"), HasSubstr("2x3000"));
  EXPECT_EQ(Select("SELECT count(*) FROM pieces_2"), 2);
  EXPECT_EQ(LoadSummary(folder.path()).value(), first);
}

TEST_F(MergeTest, AWriteThatWaitsForAMergeGivesUpAtItsDeadline) {
  Start();
  const auto many_ticks = [&](Transaction& change) {
    for (int tick = 0; tick < 60; ++tick) WK_RETURN_IF_ERROR(feed.Tick(random)(change));
    return absl::OkStatus();
  };
  ASSERT_TRUE(store->Write(many_ticks).ok());
  const auto nothing = [](Transaction&) { return absl::OkStatus(); };
  const core::Interruption late = [] { return absl::DeadlineExceededError("late"); };
  EXPECT_EQ(store->Write(nothing, WriteSize::kSmall, late).status(), late());
  ASSERT_EQ(store->MergeAppends({}), absl::OkStatus());
  EXPECT_EQ(LoadSummary(*store).value(), feed.summary());
}

}  // namespace
}  // namespace warpkin::server
