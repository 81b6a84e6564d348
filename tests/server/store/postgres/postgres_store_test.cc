#include "server/store/postgres/postgres_store.h"

#include <fstream>
#include <future>
#include <map>
#include <random>

#include "common/status_macros.h"
#include "server/store/sqlite/sqlite_store.h"
#include "tests/server/store/contract.h"
#include "tests/server/store/files.h"
#include "tests/server/store/model.h"
#include "tests/server/store/postgres/database.h"

namespace warpkin::server {
namespace {

using ::absl::StatusCode;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::chrono::seconds kKeepNothing{0};

OpenStore InANewDatabase() {
  return [database = TestDatabase()]() -> absl::StatusOr<std::unique_ptr<Store>> {
    return OpenPostgresStore(database.url());
  };
}

INSTANTIATE_TEST_SUITE_P(Postgres, StoreContract, testing::Values(InANewDatabase));

// A shard of a collection at one version, made from the store's changes alone.
struct Copy {
  absl::Status MoveTo(SharedStore& store, const CollectionHead& to) {
    ChangesRequest request{.collection = to.name, .shard = shard, .to = to.version};
    if (head.version.key == to.version.key) request.from = head.version;
    request.find = [&](std::string_view id) { return recordings[std::string(id)]; };
    WK_ASSIGN_OR_RETURN(const Changes changes, store.ReadChanges(request, {}));
    if (!request.from) *this = {shard};
    head = changes.head;
    for (const std::string& id : changes.removed) {
      series.erase(id);
      recordings.erase(id);
    }
    for (const auto& one : changes.series) series[one->id] = one;
    for (const auto& one : changes.recordings) recordings[one->metadata().id] = one;
    return absl::OkStatus();
  }

  ShardNumber shard;
  CollectionHead head;
  std::map<std::string, core::SeriesPtr> series;
  std::map<std::string, core::RecordingPtr> recordings;
};

// Moves all shards to `head`, checks its counts, and adds what they hold to `summary`.
void MoveAndSummarize(SharedStore& store, const CollectionHead& head, std::vector<Copy>& shards,
                      Summary& summary) {
  if (shards.empty()) shards = {{{0, 3}}, {{1, 3}}, {{2, 3}}};
  StoredCollection all{head.name, head.kind};
  int64_t points = 0;
  int64_t expired = 0;
  for (Copy& copy : shards) {
    ASSERT_EQ(copy.MoveTo(store, head), absl::OkStatus());
    all.settings = copy.head.settings;
    for (const auto& [id, series] : copy.series) {
      EXPECT_TRUE(copy.shard.Holds(id));
      points += all.series.emplace_back(series)->values.length();
    }
    for (const auto& [id, recording] : copy.recordings) {
      if (!recording) continue;
      points += all.recordings.emplace_back(recording)->held();
      expired += recording->first();
    }
  }
  EXPECT_EQ(head.size, all.series.size() + all.recordings.size());
  EXPECT_EQ(head.points, points);
  EXPECT_EQ(head.expired_points, expired);
  Summarize(all, summary);
}

class PostgresStoreTest : public testing::Test {
 protected:
  absl::Status PutOne(const std::string& id, const core::Interruption& stop = {}) {
    const auto put = [&](Transaction& transaction) {
      absl::Status created = transaction.CreateCollection("c", {}, {});
      if (!created.ok() && !absl::IsAlreadyExists(created)) return created;
      return transaction.PutSeries("c", std::vector{MakeSeries(id, 3)});
    };
    return store->Write(put, WriteSize::kSmall, stop).status();
  }

  int64_t Rows(const std::string& table) const {
    return database.Integer("SELECT count(*) FROM " + table);
  }

  TestDatabase database;
  std::unique_ptr<SharedStore> store = OpenPostgresStore(database.url()).value();
};

TEST_F(PostgresStoreTest, ALargeShardIsReadWholeAndWithinWhatIsAdmitted) {
  std::vector<core::SeriesPtr> all;
  std::vector<std::string> expected;
  const ShardNumber shard{1, 3};
  for (int i = 0; i < 300; ++i) {
    all.push_back(MakeSeries(std::to_string(i), 1));
    if (shard.Holds(all.back()->id)) expected.push_back(all.back()->id);
  }
  const auto put = [&](Transaction& transaction) {
    // They take much memory at this length.
    WK_RETURN_IF_ERROR(transaction.CreateCollection("c", {}, {.length = 100'000, .channels = 1}));
    return transaction.PutSeries("c", all);
  };
  ASSERT_TRUE(store->Write(put).ok());
  const CollectionHead head = store->ReadHeads({}).value().front();
  ASSERT_GT(head.EstimateBytes() / shard.count, 32 << 20);
  size_t room = expected.size();
  const auto admit = [&](size_t) {
    if (room == 0) return absl::ResourceExhaustedError("full");
    --room;
    return absl::OkStatus();
  };
  const ChangesRequest request{
      .collection = "c", .shard = shard, .to = head.version, .admit = admit};
  const Changes changes = store->ReadChanges(request, {}).value();
  std::vector<std::string> ids;
  for (const core::SeriesPtr& series : changes.series) ids.push_back(series->id);
  EXPECT_THAT(ids, testing::UnorderedElementsAreArray(expected));
  room = expected.size() - 1;
  EXPECT_EQ(store->ReadChanges(request, {}).status().code(), StatusCode::kResourceExhausted);
}

TEST_F(PostgresStoreTest, WorksAtBothEndsOfLogicalReplication) {
  database.Run("CREATE PUBLICATION everything FOR ALL TABLES");
  std::mt19937 random(5);
  Model model;
  for (int write = 1; write <= 60; ++write) {
    if (write == 40) database.Run("ALTER SEQUENCE sequence RESTART");
    ASSERT_EQ(store->Write(model.Change(random)).status(), absl::OkStatus());
    ASSERT_EQ(LoadSummary(*store).value(), model.summary()) << write;
  }
  EXPECT_EQ(store->Purge(kKeepNothing, {}), absl::OkStatus());
  EXPECT_EQ(LoadSummary(*store).value(), model.summary());
}

TEST_F(PostgresStoreTest, ShardsMoveBetweenVersionsInBothDirectionsWhileOldOnesArePurged) {
  std::mt19937 random(11);
  Model model;
  std::map<std::string, std::vector<Copy>> copies;
  std::vector<std::pair<std::vector<CollectionHead>, Summary>> history;
  for (int round = 1; round <= 60; ++round) {
    for (int i = 0; i < 3; ++i)
      ASSERT_EQ(store->Write(model.Change(random)).status(), absl::OkStatus());
    history.emplace_back(store->ReadHeads({}).value(), model.summary());
    const auto same_key = [](auto& a, auto& b) { return a.version.key == b.version.key; };
    std::erase_if(history, [&](const auto& earlier) {
      return !std::ranges::equal(earlier.first, history.back().first, same_key);
    });
    for (const size_t moment : {random() % history.size(), history.size() - 1}) {
      Summary summary;
      for (const CollectionHead& head : history[moment].first) {
        MoveAndSummarize(*store, head, copies[head.name], summary);
      }
      ASSERT_EQ(summary, history[moment].second) << round;
    }
    if (round % 10 != 0) continue;
    ASSERT_EQ(store->Purge(kKeepNothing, {}), absl::OkStatus());
    ASSERT_EQ(LoadSummary(*store).value(), model.summary());
    history.erase(history.begin(), history.end() - 1);
  }
  EXPECT_EQ(Rows("series") + Rows("recordings"), model.summary().size() - Rows("collections"));
  EXPECT_EQ(Rows("commits"), Rows("collections"));
  EXPECT_EQ(Rows("pieces WHERE generation NOT IN (SELECT generation FROM recordings)"), 0);
}

TEST_F(PostgresStoreTest, MeasuresItsSizeOnlyAtTheOpeningAndInPurges) {
  const int64_t empty = store->DiskBytes();
  EXPECT_GT(empty, 0);
  ASSERT_TRUE(PutOne("a").ok());
  EXPECT_EQ(store->DiskBytes(), empty);
  ASSERT_TRUE(store->Purge(kKeepNothing, {}).ok());
  EXPECT_GT(store->DiskBytes(), empty);
}

TEST_F(PostgresStoreTest, SaysWhichVersionItLacks) {
  ASSERT_TRUE(PutOne("a").ok());
  const VersionId old = store->ReadHead("c", {}).value()->version;
  ASSERT_TRUE(PutOne("b").ok());
  const VersionId latest = store->ReadHead("c", {}).value()->version;
  const auto read = [&](VersionId from, VersionId to) {
    return store->ReadChanges({"c", {}, from, to}, {}).status().code();
  };
  const VersionId lost_in_a_failover{old.key, old.sequence, old.token + 1};
  EXPECT_EQ(read(lost_in_a_failover, latest), StatusCode::kOutOfRange);

  // A node that is behind keeps the versions that it needs.
  ASSERT_TRUE(store->Announce({.address = "slow", .lag_seconds = 100}, {}).ok());
  ASSERT_TRUE(store->Purge(kKeepNothing, {}).ok());
  EXPECT_EQ(read(old, latest), StatusCode::kOk);
  ASSERT_TRUE(store->Leave("slow", {}).ok());
  ASSERT_TRUE(store->Purge(kKeepNothing, {}).ok());
  EXPECT_EQ(read(old, latest), StatusCode::kOutOfRange);
  EXPECT_EQ(read(latest, old), StatusCode::kAborted);
}

TEST_F(PostgresStoreTest, AppendsReadOnlyTheEndAndAreMergedAndExpired) {
  const core::Settings settings{.retention = {.time = 70}};
  core::Recording whole({"r"}, 2, core::Clock::kNumbers);
  const auto create = [&](Transaction& transaction) {
    WK_RETURN_IF_ERROR(transaction.CreateCollection("c", CollectionKind::kRecordings, settings));
    return transaction.PutRecording("c", whole);
  };
  ASSERT_TRUE(store->Write(create).ok());
  for (int tick = 0; tick < 200; ++tick) {
    const std::vector<double> time = {tick * 1.5 - 50};
    const core::Values point{{tick * 1.0, -tick * 1.0}, 2};
    const auto transaction = store->Begin({}).value();
    core::Recording end = *transaction->ReadEnds("c", {{Touch{"r"}}}, nullptr).value().at(0);
    ASSERT_EQ(end.held(), 0);
    const int64_t length = end.length();
    for (core::Recording* recording : {&end, &whole}) {
      ASSERT_TRUE(recording->Append(point.view(), time).ok());
      ASSERT_TRUE(core::Retain(settings.retention, *recording).ok());
    }
    const RecordingChange change{std::make_shared<core::Recording>(end), length, length};
    ASSERT_EQ(transaction->ChangeRecordings("c", {&change, 1}), absl::OkStatus());
    ASSERT_EQ(transaction->Head("c").value()->points, whole.held());
    ASSERT_TRUE(transaction->Commit().ok());
    if (tick % 40 == 39) {
      ASSERT_EQ(store->Purge(kKeepNothing, {}), absl::OkStatus());
    }
  }
  Summary expected;
  Summarize(
      {"c", CollectionKind::kRecordings, settings, {}, {std::make_shared<core::Recording>(whole)}},
      expected);
  EXPECT_EQ(LoadSummary(*store).value(), expected);
  EXPECT_LE(Rows("pieces"), 3);
}

TEST_F(PostgresStoreTest, ABackupOpensAsOneServersStore) {
  std::mt19937 random(3);
  Model model;
  for (int i = 0; i < 40; ++i) ASSERT_TRUE(store->Write(model.Change(random)).ok());
  const Summary at_the_start = model.summary();
  const TemporaryFolder folder;
  std::ofstream file(folder.path() / kStoreFileName, std::ios::binary);
  const auto send = [&](std::string_view bytes) {
    file << bytes << std::flush;
    return store->Write(model.Change(random)).status();
  };
  ASSERT_EQ(store->Backup(send, nullptr), absl::OkStatus());
  EXPECT_EQ(LoadSummary(*OpenSqliteStore(folder.path()).value()).value(), at_the_start);
}

TEST_F(PostgresStoreTest, AWriterWaitsForAnotherOnlyUntilItsDeadline) {
  auto holder = store->Begin({}).value();
  ASSERT_TRUE(holder->Head("c").ok());
  int asked = 0;
  const auto deadline = [&] {
    return ++asked < 5 ? absl::OkStatus() : absl::DeadlineExceededError("");
  };
  EXPECT_EQ(PutOne("a", deadline).code(), StatusCode::kDeadlineExceeded);
  holder.reset();
  EXPECT_EQ(PutOne("a"), absl::OkStatus());
}

TEST_F(PostgresStoreTest, OutlastsACrashOfTheDatabase) {
  ASSERT_TRUE(PutOne("a").ok());
  TestDatabase::Crash();
  EXPECT_THAT(PutOne("b"), Fails(StatusCode::kUnavailable, "cannot reach the store"));
  TestDatabase::Restart();
  EXPECT_EQ(PutOne("c"), absl::OkStatus());
  EXPECT_EQ(store->ReadHead("c", {}).value()->size, 2);
}

TEST_F(PostgresStoreTest, RefusesAWriteThatNoNodeOfItsShardCanHold) {
  const auto announce = [&](const char* address, size_t budget) {
    return store->Announce({.address = address, .memory_budget_bytes = budget}, {});
  };
  ASSERT_TRUE(announce("small", 100).ok());
  EXPECT_THAT(PutOne("a"), Fails(StatusCode::kResourceExhausted, "no node of shard 0/1 has room"));
  EXPECT_FALSE(store->ReadHead("c", {}).value());
  ASSERT_TRUE(announce("large", 1'000).ok());
  EXPECT_EQ(PutOne("a"), absl::OkStatus());
  EXPECT_EQ(PutOne("b"), absl::OkStatus());
  // The nodes have not spoken since, and the writes count all the same.
  EXPECT_EQ(PutOne("c").code(), StatusCode::kResourceExhausted);
}

TEST_F(PostgresStoreTest, NamesWhatIsDamaged) {
  ASSERT_TRUE(PutOne("a").ok());
  database.Run("UPDATE series SET points = set_byte(points, 3, 7)");
  EXPECT_THAT(LoadSummary(*store).status(), Fails(StatusCode::kDataLoss, "series \"a\""));
}

TEST_F(PostgresStoreTest, RefusesANewerFormat) {
  database.Run("UPDATE format SET version = version + 1");
  EXPECT_THAT(OpenPostgresStore(database.url()).status(),
              Fails(StatusCode::kFailedPrecondition, "only a newer Warpkin"));
}

TEST(PostgresOpening, ManyNodesMakeTheSchemaAtOnce) {
  const TestDatabase database;
  std::vector<std::future<absl::Status>> nodes(6);
  for (auto& node : nodes) {
    node =
        std::async(std::launch::async, [&] { return OpenPostgresStore(database.url()).status(); });
  }
  for (auto& node : nodes) EXPECT_EQ(node.get(), absl::OkStatus());
}

TEST(PostgresOpening, NoMessageHoldsAPartOfThePassword) {
  const std::string url = TestDatabase().url();
  const std::string place = url.substr(url.find('@') + 1);
  const std::string port = place.substr(place.find(':') + 1, 5);
  const std::string login = "postgresql://warpkin:";
  const std::map<std::string, std::string> causes = {
      {login + "sec-ret@" + place, "password authentication failed"},
      {"postgresql://warpkin@" + place + "?password=sec-ret", "password authentication failed"},
      {"host=127.0.0.1 port=" + port + " user=warpkin password=sec-ret", "authentication failed"},
      {login + "sec@ret@" + place, "%40"},
      {login + "sec/ret@" + place, "%2F"},
      {login + "12/sec-ret@" + place, "%2F"},
      {login + "sec%zzret@" + place, "%25"},
      {login + "sec-ret@" + place + "?nonsense=1", "libpq's keys"},
      {login + "sec-ret", "must look like"},
      {"host=127.0.0.1 password=sec ret", "must look like"},
      {"mysql://warpkin:sec-ret@" + place, "must look like"}};
  for (const auto& [address, cause] : causes) {
    const std::string message(OpenPostgresStore(address).status().message());
    EXPECT_THAT(message, HasSubstr(cause));
    EXPECT_THAT(message, Not(HasSubstr("sec")));
    EXPECT_THAT(message, Not(HasSubstr("ret")));
  }
}

}  // namespace
}  // namespace warpkin::server
