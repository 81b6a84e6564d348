// Random writes go to one server and to any of two nodes, which must give the same replies.
#include <array>
#include <cmath>
#include <random>
#include <sstream>

#include "tests/server/fixture.h"
#include "tests/server/store/postgres/database.h"

namespace warpkin {
namespace {

using Step = std::function<std::string(const Client&)>;

template <class... Parts>
std::string Words(const Parts&... parts) {
  std::ostringstream text;
  ((text << parts << ' '), ...);
  return text.str();
}

std::string Spell(const Collection& collection) {
  const Settings& settings = collection.settings;
  return Words(collection.series_count, collection.point_count, collection.expired_point_count,
               settings.length, settings.comparison.window);
}
std::string Spell(int64_t count) { return Words(count); }
std::string Spell(const WriteResult& r) {
  return Words(Spell(r.collection), r.created, r.added, r.replaced, r.unchanged, r.resampled);
}
std::string Spell(const AppendResult& r) {
  return Words(Spell(r.collection), r.added, r.extended, r.replaced, r.unchanged, r.points,
               r.repeated);
}
std::string Spell(const TrimResult& r) { return Words(Spell(r.collection), r.trimmed, r.points); }
std::string Spell(const RelabelResult& r) { return Words(r.changed, r.unchanged, r.missing); }
std::string Spell(const RecordingPiece& piece) {
  return Words(piece.start.value_or(0), testing::PrintToString(piece.values.data),
               testing::PrintToString(piece.times));
}
template <class Result>
std::string Spell(const absl::StatusOr<Result>& result) {
  return result.ok() ? Spell(*result) : result.status().ToString();
}

std::string Contents(const Client& client) {
  std::vector<Series> all;
  std::string text = client.Scan("s", {}, SinkInto(all)).ToString();
  for (const Series& one : all)
    text += Words(one.id, one.label, testing::PrintToString(one.values.data));
  std::vector<SeriesInfo> infos;
  client.List("r", {}, SinkInto(infos)).IgnoreError();
  for (const SeriesInfo& info : infos) {
    text += Words(info.id, info.label, Spell(client.ReadRecording("r", info.id)));
  }
  return text;
}

class Dice {
 public:
  explicit Dice(int seed) : random_(seed), timed_(seed % 2 == 0) {}

  Step Next() {
    const std::string name = Below(2) == 0 ? "s" : "r";
    const Filter filter{Filter::LabelIn{{Label()}}};
    const std::vector<std::string> ids = {Id(), Id()};
    const LabelChange change{.label = Label()};
    const Comparison window{.window = std::to_string(Below(3))};
    const Retention retention{Below(2) * (3 + Below(20)),
                              timed_ ? Below(2) * (2.5 + Below(20)) : 0};
    TrimOptions trim{.before_position = tick_ - Below(20)};
    if (Below(2) == 0) trim.ids = ids;
    switch (Below(40)) {
      case 0:
        return [=](const Client& c) { return Spell(c.Delete(name, ids, name == "s")); };
      case 1:
        return [=](const Client& c) { return Spell(c.DeleteWhere("s", filter)); };
      case 2:
        return [=](const Client& c) { return Spell(c.RelabelWhere(name, filter, change)); };
      case 3:
        return [=](const Client& c) { return Spell(c.UpdateCollection(name, window)); };
      case 4:
        return
            [=](const Client& c) { return Spell(c.UpdateSettings("r", {.retention = retention})); };
      case 5:
        return [=](const Client& c) { return Spell(c.Trim("r", trim)); };
      case 6:
        return [=](const Client& c) { return c.DropCollection("s").ToString(); };
      default:
        return Below(4) == 0 ? Write() : Append();
    }
  }

 private:
  int64_t Below(int64_t count) { return static_cast<int64_t>(random_() % count); }
  std::string Id() { return "id'" + std::to_string(Below(4)); }
  std::string Label() { return Below(2) == 0 ? "a" : "b"; }

  Step Write() {
    std::vector<Series> batch;
    // A write with two faults may be refused for either, so no id comes twice with other content.
    const Series like = Make("", Walk(static_cast<int>(3 + Below(2)), 1), Label());
    for (int64_t i = Below(3); i >= 0; --i) batch.emplace_back(like).id = Id();
    const WriteOptions options{.create = Below(8) != 0, .replace = Below(2) == 0};
    return [=](const Client& client) { return Spell(client.Write("s", batch, options)); };
  }

  // Pieces mostly agree on the value at each tick, so that they repeat points and fill gaps.
  Step Append() {
    const bool at_end = Below(4) != 0;
    const bool anew = !at_end && Below(8) == 0;
    std::vector<RecordingPiece> pieces(1 + Below(3));
    for (RecordingPiece& piece : pieces) {
      piece.id = Id();
      const int64_t first =
          anew ? 0 : std::max<int64_t>(0, tick_ - (Below(3) == 0 ? Below(12) : 0));
      if (!at_end && Below(6) != 0) piece.start = Below(2) == 0 ? first : Below(first + 1);
      for (int64_t tick = first, end = first + 1 + Below(5); tick < end; ++tick) {
        piece.values.data.push_back(Below(5) == 0 ? std::nan("") : Below(40) == 0 ? 2 : 1);
        if (timed_) piece.times.push_back(static_cast<double>(tick));
        tick_ = std::max(tick_, tick + 1);
      }
    }
    const std::string token = "token" + std::to_string(Below(400));
    const Step step = [=](const Client& client) {
      if (at_end)
        return Spell(client.AppendAtEnd("r", SourceOf(pieces), {.create = true, .token = token}));
      return Spell(client.Append("r", SourceOf(pieces), {.create = true, .replace = anew}));
    };
    if (earlier_ && Below(8) == 0) return earlier_;
    return earlier_ = step;
  }

  std::mt19937 random_;
  const bool timed_;
  int64_t tick_ = 0;
  Step earlier_;
};

TEST(NodeWrites, AreJudgedAndKeptAsOnOneServer) {
  for (const int seed : {1, 2}) {
    const server::TestDatabase database;
    LocalServer single;
    std::array<LocalServer, 2> nodes;
    for (LocalServer& node : nodes) {
      node.config.store = database.url();
      node.Restart();
    }
    Dice dice(seed);
    for (int i = 0; i < 300; ++i) {
      const Step step = dice.Next();
      ASSERT_EQ(step(nodes[i % 2].client()), step(single.client())) << seed << ' ' << i;
      if (i % 100 == 99) nodes[0].Restart();
      if (i % 3 != 0) continue;
      ASSERT_EQ(Contents(nodes[(i + 1) % 2].client()), Contents(single.client()))
          << seed << ' ' << i;
    }
  }
}

TEST(NodeWrites, ALengthThatTheNodesHaveNoRoomForIsRefused) {
  const server::TestDatabase database;
  LocalServer node;
  node.config.store = database.url();
  node.config.memory_budget = 8 << 20;
  node.Restart();
  ASSERT_OK(node.client().Write("c", Walks(40, 8), {.create = true}));
  EXPECT_REFUSED(node.client().UpdateSettings("c", {.length = 100'000}), kResourceExhausted,
                 "room");
  ASSERT_OK(node.client().UpdateSettings("c", {.normalize = Normalize::kNone, .length = 5}));
  node.Restart();
  const Settings settings = node.client().Search("c", {.id = "0"})->settings;
  EXPECT_EQ(settings.normalize, Normalize::kNone);
  EXPECT_EQ(settings.length, 5);
}

TEST(NodeWrites, ARetentionReachesRecordingsThatTheNodeCannotHold) {
  const server::TestDatabase database;
  LocalServer large;
  LocalServer small;
  large.config.store = small.config.store = database.url();
  small.config.memory_budget = 1 << 20;
  large.Restart();
  for (int i = 0; i < 30; ++i) {
    ASSERT_OK(large.client().Append("r", {.id = std::to_string(i), .values = {Walk(8'000, i)}},
                                    {.create = true}));
  }
  small.Restart();
  const TrimResult result = small.client().Trim("r", {.before_position = 10}).value();
  EXPECT_EQ(result.trimmed, 30);
  EXPECT_EQ(result.points, 30 * 10);
  EXPECT_EQ(small.client().UpdateSettings("r", {.retention = Retention{.points = 5}})->point_count,
            30 * 5);
  EXPECT_EQ(large.client().ReadRecording("r", "7")->values.length(), 5);
}

}  // namespace
}  // namespace warpkin
