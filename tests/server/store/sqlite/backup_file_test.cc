// Reading a backup that a caller sent.
#include "server/store/sqlite/backup_file.h"

#include <cmath>
#include <utility>

#include "common/status_macros.h"
#include "tests/server/store/contract.h"
#include "tests/server/store/files.h"
#include "tests/server/store/sqlite/format_one.h"
#include "tests/server/store/sqlite/summary.h"

namespace warpkin::server {
namespace {

// Reads the store in `folder` as a backup, in the smallest portions.
absl::StatusOr<Summary> ReadAsBackup(const TemporaryFolder& folder) {
  const std::string bytes = ReadFile(folder.path() / kStoreFileName);
  std::string_view unsent = bytes;
  const auto source = [&] { return absl::StatusOr<std::string_view>(std::exchange(unsent, {})); };
  const TemporaryFolder scratch;
  WK_ASSIGN_OR_RETURN(auto file, BackupFile::Receive(scratch.path(), source, {}));
  Summary summary;
  for (StoredCollection& all : file->collections()) {
    const auto keep = [&](const StoredCollection& some) {
      all.series.insert(all.series.end(), some.series.begin(), some.series.end());
      all.recordings.insert(all.recordings.end(), some.recordings.begin(), some.recordings.end());
      return absl::OkStatus();
    };
    WK_RETURN_IF_ERROR(file->Read(all.name, 10'000, keep).status());
    Summarize(all, summary);
  }
  file.reset();
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
  return summary;
}

// The store takes what it is given, so these rows have the right checksums.
absl::Status Fill(const TemporaryFolder& folder, const StoredCollection& collection) {
  const auto fill = [&](Transaction& transaction) {
    WK_RETURN_IF_ERROR(transaction.CreateCollection("c", collection.kind, collection.settings));
    for (const auto& one : collection.recordings)
      WK_RETURN_IF_ERROR(transaction.PutRecording("c", *one));
    return collection.series.empty() ? absl::OkStatus()
                                     : transaction.PutSeries("c", collection.series);
  };
  return OpenSqliteStore(folder.path()).value()->Write(fill).status();
}

const core::Settings kSettings{.length = 3, .channels = 1};

TEST(BackupFile, ReadsFormatOne) {
  const TemporaryFolder folder;
  RunSqlOn(folder.path() / kStoreFileName, kFormatOne);
  const absl::StatusOr<Summary> summary = ReadAsBackup(folder);
  ASSERT_EQ(summary.status(), absl::OkStatus());
  EXPECT_EQ(*summary, LoadSummary(folder.path()).value());
}

TEST(BackupFile, ThePortionsOfACollectionMakeUpAllOfIt) {
  for (const CollectionKind kind : {CollectionKind::kSeries, CollectionKind::kRecordings}) {
    StoredCollection collection{"c", kind, kSettings};
    for (int i = 0; i < 30; ++i) {
      const core::SeriesPtr series = MakeSeries(std::to_string(i), 500, i);
      const core::Recording empty(*series, 1, core::Clock::kNone);
      if (kind == CollectionKind::kSeries) {
        collection.series.push_back(series);
      } else {
        collection.recordings.push_back(
            std::make_shared<core::Recording>(empty.Appended(series->values.view(), {}).value()));
      }
    }
    const TemporaryFolder folder;
    ASSERT_EQ(Fill(folder, collection), absl::OkStatus());
    EXPECT_EQ(ReadAsBackup(folder).value(), LoadSummary(folder.path()).value());
  }
}

TEST(BackupFile, RefusesWhatNoWriteCouldHaveMade) {
  const auto with = [](const core::Series& series, const core::Settings& settings = kSettings) {
    const TemporaryFolder folder;
    EXPECT_EQ(Fill(folder, {"c", {}, settings, {std::make_shared<core::Series>(series)}}),
              absl::OkStatus());
    return ReadAsBackup(folder).status();
  };
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  const core::Values values{{1, 2, 3, 4}};
  EXPECT_EQ(with({{"a"}, values}), absl::OkStatus());
  EXPECT_THAT(with({{"a"}, {{1, std::nan("")}}}), Fails(kInvalid, "NaN"));
  EXPECT_THAT(with({{"a", "\xff"}, values}), Fails(kInvalid, "not UTF-8"));
  EXPECT_THAT(with({{std::string(300, 'a')}, values}), Fails(kInvalid, "300 bytes"));
  EXPECT_THAT(with({{"a"}, {values.data, 2}}), Fails(kInvalid, "does not fit"));
  EXPECT_THAT(with({{"a"}, {values.data, 1 << 20}}), Fails(kInvalid, "damaged"));
  EXPECT_THAT(with({{"a"}, values}, {.length = 1 << 30, .channels = 1}), Fails(kInvalid, "length"));
}

TEST(BackupFile, RunsNothingThatTheFileHolds) {
  for (const char* sql :
       {"CREATE VIEW extra AS SELECT 1",
        "CREATE TRIGGER extra AFTER INSERT ON commits BEGIN SELECT 1; END",
        "CREATE INDEX extra ON commits (count + 1)", "CREATE TABLE extra (a, b AS (a + 1))",
        "CREATE TABLE extra (a CHECK(a))"}) {
    const TemporaryFolder folder;
    RunSqlOn(folder.path() / kStoreFileName, std::string(kFormatOne) + sql);
    EXPECT_THAT(ReadAsBackup(folder).status(),
                Fails(absl::StatusCode::kInvalidArgument, "\"extra\" is no table of a store"));
  }
}

}  // namespace
}  // namespace warpkin::server
