// Kills the real server at random moments under concurrent writers and readers.

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <iostream>
#include <list>
#include <map>
#include <random>
#include <thread>

#include "common/status_macros.h"
#include "server/store/sqlite/sqlite_store.h"
#include "tests/server/store/live_sensors.h"
#include "tests/server/store/server_process.h"

namespace warpkin::server {
namespace {

// The content of a series follows from its version, and that of a recording from its length. So a
// number for each id says all that a collection holds.
using State = std::map<std::string, int64_t>;

constexpr int kLength = 200;

Series SeriesAt(const std::string& id, int64_t version) {
  Series series{id, std::to_string(version), {{"version", static_cast<double>(version)}}};
  for (int i = 0; i < kLength; ++i) {
    series.values.data.push_back(std::sin(static_cast<double>(i * (version % 50 + 1) + version)));
  }
  return series;
}

// Reads a collection, failing the test on content that no write sent.
absl::StatusOr<State> Read(const Client& client, const std::string& name, CollectionKind kind) {
  State state;
  absl::Status status;
  if (kind == CollectionKind::kSeries) {
    status = client.Scan(name, {}, [&](const Series& series) {
      const int64_t version = std::stoll(series.label);
      EXPECT_TRUE(series == SeriesAt(series.id, version)) << series.id;
      EXPECT_TRUE(state.emplace(series.id, version).second) << series.id;
      return absl::OkStatus();
    });
  } else {
    status = client.List(name, {}, [&](const SeriesInfo& info) -> absl::Status {
      WK_ASSIGN_OR_RETURN(const RecordingPiece whole, client.ReadRecording(name, info.id));
      const RecordingPiece sent = PieceOf(info.id, 0, info.length);
      EXPECT_TRUE(whole.values == sent.values && whole.times == sent.times) << info.id;
      state[info.id] = info.length;
      return absl::OkStatus();
    });
  }
  if (status.ok() || absl::IsNotFound(status)) return state;
  return status;
}

// Changes the ids that start with its prefix, and remembers what the server has promised.
class Writer {
 public:
  Writer(std::string collection, CollectionKind kind, char prefix, bool drops, unsigned seed)
      : collection_(std::move(collection)),
        kind_(kind),
        prefix_(prefix),
        drops_(drops),
        random_(seed) {}

  // Makes one change of several ids at once.
  absl::Status Step(const Client& client) {
    attempted_ = acknowledged_;
    retry_.clear();
    const bool removes = !acknowledged_.empty() && random_() % 8 == 0;
    WK_RETURN_IF_ERROR(removes                            ? Remove(client)
                       : kind_ == CollectionKind::kSeries ? Put(client)
                                                          : Append(client));
    acknowledged_ = attempted_;
    ++writes_;
    return absl::OkStatus();
  }

  // Checks a restarted server: it has the last change whole or not at all.
  void Verify(const Client& client) {
    const State found = ReadOwn(client);
    ASSERT_TRUE(found == acknowledged_ || found == attempted_)
        << collection_ << " holds " << testing::PrintToString(found) << "\nand was promised "
        << testing::PrintToString(acknowledged_);
    acknowledged_ = found;
    if (!retry_.empty()) {
      // Whether or not the append had landed, its points are there once after a retry.
      ASSERT_EQ(SendPieces(client), absl::OkStatus());
      ASSERT_EQ(ReadOwn(client), attempted_);
      acknowledged_ = attempted_;
    }
    attempted_ = acknowledged_;
  }

  int64_t writes() const { return writes_; }

 private:
  State ReadOwn(const Client& client) const {
    State state = Read(client, collection_, kind_).value();
    std::erase_if(state, [&](const auto& entry) { return entry.first[0] != prefix_; });
    return state;
  }

  std::vector<std::string> SomeIds(unsigned among) {
    std::vector<std::string> ids = {prefix_ + std::string("0")};
    for (unsigned i = 1; i < among; ++i) {
      if (random_() % 3 == 0) ids.push_back(prefix_ + std::to_string(i));
    }
    return ids;
  }

  absl::Status Remove(const Client& client) {
    if (drops_) {
      attempted_.clear();
      return client.DropCollection(collection_);
    }
    const std::vector<std::string> ids = SomeIds(30);
    for (const std::string& id : ids) attempted_.erase(id);
    return client.Delete(collection_, ids, /*ignore_missing=*/true).status();
  }

  absl::Status Put(const Client& client) {
    std::vector<Series> batch;
    // The rare large write goes past the log, and frees enough for the file to shrink.
    for (const std::string& id : SomeIds(drops_ && random_() % 30 == 0 ? 18'000 : 30)) {
      batch.push_back(SeriesAt(id, attempted_[id] = ++version_));
    }
    return client.Write(collection_, std::move(batch), {.create = true, .replace = true}).status();
  }

  absl::Status Append(const Client& client) {
    for (const std::string& id : SomeIds(4)) {
      const int64_t start = attempted_[id];
      attempted_[id] += 1 + static_cast<int64_t>(random_() % 3'000);
      retry_.push_back(PieceOf(id, start, attempted_[id]));
    }
    return SendPieces(client);
  }

  absl::Status SendPieces(const Client& client) const {
    return client.Append(collection_, SourceOf(retry_), {.create = true}).status();
  }

  std::string collection_;
  CollectionKind kind_;
  char prefix_;
  bool drops_;
  std::mt19937 random_;
  State acknowledged_;
  State attempted_;
  std::vector<RecordingPiece> retry_;
  int64_t version_ = 0;
  int64_t writes_ = 0;
};

// Appends equal points without times, so that only a token tells a retry from new points.
class Ticker {
 public:
  explicit Ticker(std::string id) : id_(std::move(id)) {}

  absl::Status Step(const Client& client) {
    WK_RETURN_IF_ERROR(Send(client, acknowledged_).status());
    ++acknowledged_;
    return absl::OkStatus();
  }

  // Whether or not the append in flight had landed, its point is there once after a retry.
  void Verify(const Client& client) {
    ASSERT_EQ(Step(client), absl::OkStatus());
    EXPECT_TRUE(Send(client, acknowledged_ / 2).value().repeated);
    EXPECT_EQ(client.GetRecording("ticks", id_).value().length, acknowledged_);
  }

 private:
  absl::StatusOr<AppendResult> Send(const Client& client, int64_t number) const {
    return client.AppendAtEnd("ticks", {.id = id_, .values = {{1}}},
                              {.create = true, .token = id_ + std::to_string(number)});
  }

  std::string id_;
  int64_t acknowledged_ = 0;
};

// Replaces two series together. No reader may see them differ, or see a version that is then lost.
class Twins {
 public:
  absl::Status Write(const Client& client) {
    ++version_;
    return client
        .Write("twins", {SeriesAt("a", version_), SeriesAt("b", version_)},
               {.create = true, .replace = true})
        .status();
  }

  absl::Status Search(const Client& client) {
    WK_ASSIGN_OR_RETURN(const Answer answer,
                        client.Search("twins", {.values = SeriesAt("", 0).values}, {.k = 3}));
    const std::vector<Neighbor>& both = answer.neighbors;
    if (both.size() != 2 || both[0].label != both[1].label ||
        both[0].distance != both[1].distance) {
      return absl::InternalError("half of a write is visible");
    }
    const int64_t version = std::stoll(both[0].label);
    if (std::exchange(seen_, version) > version) return absl::InternalError("a write was undone");
    return absl::OkStatus();
  }

 private:
  int64_t version_ = 0;  // The writer's.
  int64_t seen_ = 0;     // The reader's.
};

// Deletes a third of a collection and writes it again, which keeps compaction at work.
class Thinner {
 public:
  absl::Status Step(const Client& client) const {
    std::vector<Series> all;
    std::vector<std::string> third;
    for (int i = 0; i < kCount; ++i) {
      all.push_back(SeriesAt(std::to_string(i), i));
      if (i % 3 == 0) third.push_back(all.back().id);
    }
    WK_RETURN_IF_ERROR(client.Write("thinned", std::move(all), {.create = true}).status());
    return client.Delete("thinned", third).status();
  }

  void Verify(const Client& client) {
    const size_t count = Read(client, "thinned", CollectionKind::kSeries).value().size();
    EXPECT_TRUE(count == kCount || count == kCount * 2 / 3 || (count == 0 && !seen_)) << count;
    seen_ = count > 0;
  }

 private:
  static constexpr int kCount = 4'200;
  bool seen_ = false;
};

void Pause(std::mt19937& random, unsigned most_milliseconds) {
  std::this_thread::sleep_for(std::chrono::microseconds(random() % (most_milliseconds * 1'000UL)));
}

TEST(Kill, LosesNothingAcknowledgedAndLeavesNothingHalfWritten) {
  std::mt19937 random(Setting("WARPKIN_SEED", 1));
  const TemporaryFolder folder;
  std::list<Writer> writers;
  writers.emplace_back("shared", CollectionKind::kSeries, 'a', false, random());
  writers.emplace_back("shared", CollectionKind::kSeries, 'b', false, random());
  writers.emplace_back("dropped", CollectionKind::kSeries, 'c', true, random());
  writers.emplace_back("recordings", CollectionKind::kRecordings, 'd', false, random());
  // Enough writers of each collection for their commits to be shared.
  for (const char prefix : {'e', 'f', 'g', 'h'}) {
    writers.emplace_back("shared", CollectionKind::kSeries, prefix, false, random());
  }
  writers.emplace_back("recordings", CollectionKind::kRecordings, 'i', false, random());
  Twins twins;
  Ticker ticker("t");
  Thinner thinner;
  Sensors sensors;

  const int kills = Setting("WARPKIN_KILLS", 20);
  for (int kill = 0;; ++kill) {
    SCOPED_TRACE(testing::Message() << "after " << kill << " kills");
    if (kill % 5 == 0) {
      ServerProcess starting(folder.path());
      Pause(random, 60);
      ASSERT_TRUE(starting.Kill());
    }
    ServerProcess server(folder.path());
    const absl::StatusOr<Client> client = server.Connect();
    ASSERT_EQ(client.status(), absl::OkStatus());
    if (kill == 0) {
      ASSERT_EQ(twins.Write(*client), absl::OkStatus());
    }
    ASSERT_EQ(twins.Search(*client), absl::OkStatus());
    for (Writer& writer : writers) writer.Verify(*client);
    ticker.Verify(*client);
    thinner.Verify(*client);
    sensors.Verify(*client);
    if (kill == kills || HasFailure()) break;

    std::atomic<bool> killed = false;
    std::vector<std::jthread> threads;
    const auto repeat = [&](const std::function<absl::Status()>& step) {
      threads.emplace_back([&killed, step] {
        absl::Status status;
        while (status.ok() && !killed) status = step();
        EXPECT_TRUE(killed && (status.ok() || absl::IsUnavailable(status))) << status;
      });
    };
    for (Writer& writer : writers) repeat([&] { return writer.Step(*client); });
    repeat([&] { return ticker.Step(*client); });
    repeat([&] { return thinner.Step(*client); });
    repeat([&] { return sensors.Step(*client); });
    repeat([&] { return twins.Write(*client); });
    repeat([&] { return twins.Search(*client); });
    repeat([&] { return Read(*client, "shared", CollectionKind::kSeries).status(); });
    Pause(random, 250);
    killed = true;
    ASSERT_TRUE(server.Kill());
  }

  int64_t writes = 0;
  for (const Writer& writer : writers) {
    EXPECT_GT(writer.writes(), 0);
    writes += writer.writes();
  }
  std::cout << kills << " kills among " << writes << " acknowledged writes\n";
}

TEST(FlippedByte, StopsTheServerByNameAndABackupBringsTheSeriesBack) {
  const TemporaryFolder folder;
  const std::filesystem::path data = folder.path() / "data";
  const Series series = SeriesAt("precious", 7);
  std::string backup;
  {
    ServerProcess server(folder.path());
    const Client client = server.Connect().value();
    ASSERT_TRUE(client.Write("c", {series}, {.create = true}).ok());
    ASSERT_TRUE(client
                    .Backup([&](const std::string& bytes) {
                      backup += bytes;
                      return absl::OkStatus();
                    })
                    .ok());
  }
  const auto restore = [&](const std::string& bytes) {
    std::filesystem::remove_all(data);
    std::filesystem::create_directory(data);
    WriteFile(data / kStoreFileName, bytes);
  };

  std::string damaged = backup;
  ++damaged.at(
      damaged.find(reinterpret_cast<const char*>(&series.values.data[9]), 0, sizeof(double)));
  restore(damaged);
  const std::string refusal = ServerProcess(folder.path()).Connect().status().ToString();
  EXPECT_NE(refusal.find("precious"), std::string::npos) << refusal;

  restore(backup);
  ServerProcess server(folder.path());
  EXPECT_EQ(Read(server.Connect().value(), "c", CollectionKind::kSeries).value(),
            (State{{"precious", 7}}));
}

}  // namespace
}  // namespace warpkin::server
