#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/server/fixture.h"
#include "warpkin/v1/watch.pb.h"

namespace warpkin {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using Events = std::vector<std::string>;

// Under Raw settings, a match is a point within 1 of zero that no nearer one follows within 2.
const std::vector<Pattern> kZero = {{.values = {{0}}}};
const WatchOptions kNear = {.max_distance = 1, .spacing = "3"};
const std::vector<double> kOneMatch = {9, 0, 9, 9};

WatchOptions With(WatchOptions options, bool WatchOptions::* flag) {
  options.*flag = true;
  return options;
}

// A watch on a thread of its own. It has begun, or ended, once it is made.
class Consumer {
 public:
  Consumer(const Client& client, const WatchOptions& options, const std::string& saved = "",
           const std::vector<Pattern>& patterns = kZero)
      : cursor_(WatchCursor::Parse(saved).value()), thread_([=, this](const std::stop_token& stop) {
          absl::Status status = client.Watch("c", patterns, options, cursor_, Sinks(), stop);
          Note([&] { ended_ = status; }).IgnoreError();
        }) {
    Await([&] { return begun_; });
  }

  // The first `count` matches, as "id@start", and skipped stretches, as "id:start-end".
  Events First(size_t count) {
    Await([&] { return events_.size() >= count; });
    const std::lock_guard lock(mutex_);
    return events_;
  }

  absl::Status End() {
    Await([] { return false; });
    const std::lock_guard lock(mutex_);
    return ended_.value_or(absl::UnknownError("it has not ended"));
  }

  // Returns the cursor.
  std::string Stop() {
    thread_.request_stop();
    EXPECT_OK(End());
    return cursor_.Serialize();
  }

 private:
  absl::Status Note(const std::function<void()>& change) {
    const std::lock_guard lock(mutex_);
    change();
    changed_.notify_all();
    return absl::OkStatus();
  }

  void Await(const std::function<bool()>& condition) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::seconds(20), [&] { return ended_ || condition(); });
  }

  WatchSinks Sinks() {
    const auto add = [this](const auto&... parts) {
      return Note([&] { events_.push_back(absl::StrCat(parts...)); });
    };
    return {.match = [add](const WatchMatch& match) { return add(match.id, "@", match.start); },
            .skipped = [add](const auto& one) { return add(one.id, ":", one.start, "-", one.end); },
            .begun = [this](const Settings&) { return Note([&] { begun_ = true; }); }};
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  Events events_;
  bool begun_ = false;
  std::optional<absl::Status> ended_;
  WatchCursor cursor_;
  std::jthread thread_;
};

class WatchTest : public ServerTest {
 protected:
  WatchTest() {
    EXPECT_OK(client().CreateCollection("c", Raw().settings, CollectionKind::kRecordings));
  }

  void Append(const std::string& id, std::vector<double> values, const std::string& label = "") {
    ASSERT_OK(client().AppendAtEnd("c", {.id = id, .label = label, .values = {std::move(values)}}));
  }

  void Trim(int64_t before) { ASSERT_OK(client().Trim("c", {.before_position = before})); }

  void Relabel(const std::string& id, const std::string& label) {
    ASSERT_OK(client().Relabel("c", SourceOf<LabelChange>({{.id = id, .label = label}})));
  }

  // Takes `count` matches on this thread, and then stops.
  std::vector<WatchMatch> Take(size_t count, const std::vector<Pattern>& patterns,
                               const WatchOptions& options, WatchCursor& cursor) {
    std::vector<WatchMatch> matches;
    std::stop_source stop;
    const auto take = [&](const WatchMatch& match) {
      matches.push_back(match);
      if (matches.size() == count) stop.request_stop();
      return absl::OkStatus();
    };
    const Client patient = client().WithTimeout(std::chrono::seconds(20));
    EXPECT_OK(patient.Watch("c", patterns, options, cursor, {.match = take}, stop.get_token()));
    return matches;
  }
};

TEST_F(WatchTest, BeginsAtThePresentEndAndCoversLaterRecordings) {
  Append("old", kOneMatch);
  Consumer consumer(client(), kNear);
  Append("old", kOneMatch);
  EXPECT_THAT(consumer.First(1), ElementsAre("old@5"));
  Append("new", kOneMatch);
  EXPECT_THAT(consumer.First(2), ElementsAre("old@5", "new@1"));
}

TEST_F(WatchTest, ReportsAStretchThatTheFirstNewPointCompletes) {
  Append("a", {1, 2, 3, 1, 2});
  Consumer consumer(client(), {.max_distance = 0, .spacing = "1"}, "", {{.values = {{1, 2, 3}}}});
  Append("a", {3});
  EXPECT_THAT(consumer.First(1), ElementsAre("a@3"));
}

TEST_F(WatchTest, ItsFirstCursorAndAHeldStretchOutliveTheServer) {
  Append("a", kOneMatch);
  std::string cursor = Consumer(client(), kNear).Stop();
  Append("a", {0.5});
  Append("b", kOneMatch);
  {
    Consumer consumer(client(), kNear, cursor);
    EXPECT_THAT(consumer.First(1), ElementsAre("b@1"));
    cursor = consumer.Stop();
  }
  Restart();
  Append("a", {0.75, 9});
  EXPECT_THAT(Consumer(client(), kNear, cursor).First(1), ElementsAre("a@4"));
}

TEST_F(WatchTest, ResumesAfterEveryMatchWithNoneRepeatedOrMissed) {
  std::vector<Pattern> patterns;
  for (const int length : {3, 5, 5})
    patterns.push_back({.values = {Walk(length, patterns.size())}});
  for (const int seed : {7, 8, 9}) Append(std::to_string(seed), Walk(60, seed));
  const WatchOptions options = {.max_distance = 1e3, .spacing = "150%", .from_start = true};
  const auto spell = [](const WatchMatch& match) {
    return absl::StrCat(match.id, " ", match.query, " ", match.start, " ", match.distance);
  };
  Append("last", Walk(8, 1));  // It has one match, which comes after all the others.
  Events whole;
  WatchCursor unbroken;
  const auto take = [&](const WatchMatch& match) {
    whole.push_back(spell(match));
    return match.id == "last" ? absl::AbortedError("enough") : absl::OkStatus();
  };
  ASSERT_EQ(client().Watch("c", patterns, options, unbroken, {.match = take}),
            absl::AbortedError("enough"));
  ASSERT_GT(whole.size(), 20);

  std::string saved;
  Events resumed;
  while (resumed.size() < whole.size()) {
    WatchCursor cursor = WatchCursor::Parse(saved).value();
    resumed.push_back(spell(Take(1, patterns, options, cursor).at(0)));
    saved = cursor.Serialize();
  }
  EXPECT_THAT(resumed, testing::UnorderedElementsAreArray(whole));
}

TEST_F(WatchTest, SendsManyMatchesAndTracksInSeveralReplies) {
  constexpr int kRecordings = 15'000;
  std::vector<RecordingPiece> pieces;
  for (int i = 0; i < kRecordings; ++i) {
    pieces.push_back({.id = std::string(200, 's') + std::to_string(i), .values = {{0, 9, 9}}});
  }
  ASSERT_OK(client().AppendAtEnd("c", SourceOf(std::move(pieces))));
  const WatchOptions options = With(kNear, &WatchOptions::from_start);
  WatchCursor cursor;
  std::vector<std::string> ids = IdsOf(Take(kRecordings - 100, kZero, options, cursor));
  for (const WatchMatch& match : Take(100, kZero, options, cursor)) ids.push_back(match.id);
  std::ranges::sort(ids);
  EXPECT_EQ(std::ranges::unique(ids).size(), 0);
  EXPECT_EQ(ids.size(), kRecordings);
}

TEST_F(WatchTest, AConsumerThatStopsReadingDelaysOnlyItself) {
  constexpr int kMatches = 30'000;  // More than the network's buffers hold.
  Append(std::string(256, 'a'), std::vector(3 * size_t{kMatches}, 0.0), std::string(256, 'l'));
  int64_t taken = 0;
  const auto take = [&](const WatchMatch& match) {
    if (taken == 0) {
      Consumer other(Connect(), kNear);
      Append("b", kOneMatch);
      EXPECT_THAT(other.First(1), ElementsAre("b@1"));
    }
    if (match.id != "b" && match.start != 3 * taken++) return absl::DataLossError("out of order");
    return taken < kMatches ? absl::OkStatus() : absl::AbortedError("all");
  };
  WatchCursor cursor;
  EXPECT_EQ(
      Connect().Watch("c", kZero, With(kNear, &WatchOptions::from_start), cursor, {.match = take}),
      absl::AbortedError("all"));
}

TEST_F(WatchTest, FindsTheFewRecordingsThatChangedAmongMany) {
  for (int i = 0; i < 12; ++i) Append(std::to_string(i), {9});
  Consumer consumer(client(), kNear);
  Events expected;
  for (int i = 0; i < 24; ++i) {
    Append(std::to_string(i % 12), kOneMatch);
    expected.push_back(absl::StrCat(i % 12, "@", i < 12 ? 2 : 6));
    ASSERT_THAT(consumer.First(i + 1), ElementsAreArray(expected));
  }
}

TEST_F(WatchTest, StartsAfreshInARecordingThatIsReplacedOrMadeAgain) {
  Consumer consumer(client(), kNear);
  Append("a", {9, 9, 9, 0, 9, 9, 0});
  Append("b", kOneMatch);
  ASSERT_THAT(consumer.First(2), ElementsAre("a@3", "b@1"));
  ASSERT_OK(client().Append("c", {.id = "a", .values = {kOneMatch}}, {.replace = true}));
  ASSERT_THAT(consumer.First(3), ElementsAre("a@3", "b@1", "a@1"));
  ASSERT_OK(client().Delete("c", {"a", "b"}));
  Append("b", kOneMatch);
  ASSERT_THAT(consumer.First(4), ElementsAre("a@3", "b@1", "a@1", "b@1"));
  Append("b", kOneMatch);
  ASSERT_EQ(consumer.First(5).size(), 5);
  v1::WatchCursor cursor;
  ASSERT_TRUE(cursor.ParseFromString(consumer.Stop()));
  EXPECT_EQ(cursor.tracks().count("a") + cursor.marks().count("a"), 0);
}

TEST_F(WatchTest, WatchesARecordingWhileItPassesTheFilter) {
  Append("in", {9}, "on");
  Append("out", {9}, "off");
  WatchOptions options = kNear;
  options.filter = {Filter::Text{"label = on"}};
  Consumer consumer(client(), options);
  Append("out", kOneMatch);
  Append("in", kOneMatch);
  ASSERT_THAT(consumer.First(1), ElementsAre("in@2"));
  Relabel("out", "on");
  Relabel("in", "off");
  Append("in", kOneMatch);
  Append("out", kOneMatch);
  EXPECT_THAT(consumer.First(2), ElementsAre("in@2", "out@6"));
}

TEST_F(WatchTest, DoesNotGoBackForALatePoint) {
  Consumer consumer(client(), kNear);
  Append("a", {NAN, 9, 9, 0, 9, 9});
  ASSERT_THAT(consumer.First(1), ElementsAre("a@3"));
  ASSERT_OK(client().Append("c", {.id = "a", .start = 0, .values = {{0}}}));
  Append("a", kOneMatch);
  EXPECT_THAT(consumer.First(2), ElementsAre("a@3", "a@7"));
}

TEST_F(WatchTest, KeepsTheSettingsAndTheStoredRangeThatItBeganWith) {
  Append("a", {0, 1, 1, 9, 9, 9});
  const std::vector<Pattern> stored = {{.id = "a", .start = 0, .length = 3}};
  const WatchOptions options = {.max_distance = 0, .spacing = "1"};
  const std::string cursor = Consumer(client(), options, "", stored).Stop();
  Consumer open(client(), options, "", stored);
  ASSERT_OK(client().UpdateSettings("c", {{.window = "1"}, Normalize::kZ}));
  Append("a", {0, 0, 1, 9, 0, 1, 1});  // The first would match under a window.
  Append("a", {5, 7, 7, 0, 1, 1});     // The first would match under z.
  EXPECT_THAT(open.First(2), ElementsAre("a@10", "a@16"));
  Trim(4);
  EXPECT_THAT(Consumer(client(), options, cursor, stored).First(2), ElementsAre("a@10", "a@16"));
}

TEST_F(WatchTest, IsToldWhenExpiryOvertakesItsCursor) {
  Append("a", {9});
  const std::string cursor = Consumer(client(), kNear).Stop();
  Append("a", {0, 9, 9, 9, 0, 9, 9});
  Trim(3);
  EXPECT_REFUSED(Consumer(client(), kNear, cursor).End(), kOutOfRange, "positions 1 to 2");
  EXPECT_THAT(Consumer(client(), With(kNear, &WatchOptions::skip_expired), cursor).First(2),
              ElementsAre("a:1-3", "a@5"));
  EXPECT_THAT(Consumer(client(), With(kNear, &WatchOptions::from_start)).First(1),
              ElementsAre("a@5"));
}

TEST_F(WatchTest, GoesOnWithANoticeIfARecordingArrivesPartlyExpired) {
  Append("a", {9});
  ASSERT_OK(client().UpdateSettings("c", {.retention = Retention{.points = 4}}));
  Consumer consumer(client(), kNear);
  Append("new", {0, 9, 9, 9, 0, 9, 9});
  EXPECT_THAT(consumer.First(2), ElementsAre("new:0-3", "new@4"));
}

TEST_F(WatchTest, GoesOnWithANoticeIfOnlyPointsThatItHasSeenExpire) {
  Append("a", {9, 9, 1});
  Consumer consumer(client(), {.max_distance = 0, .spacing = "1"}, "", {{.values = {{1, 2}}}});
  Trim(3);
  Append("a", {2, 1, 2});
  EXPECT_THAT(consumer.First(2), ElementsAre("a:2-3", "a@4"));
}

TEST_F(WatchTest, TakesItsChannelsOrderFromTheFirstWrite) {
  const std::vector<Pattern> named = {{.values = {{1, 2}, 2, {"x", "y"}}}};
  Consumer consumer(client(), {.max_distance = 0}, "", named);
  Consumer of_one_channel(client(), kNear);
  ASSERT_OK(client().AppendAtEnd("c", {.id = "a", .values = {{1, 2, 2, 1}, 2, {"y", "x"}}}));
  EXPECT_THAT(consumer.First(1), ElementsAre("a@1"));
  EXPECT_REFUSED(of_one_channel.End(), kInvalidArgument, "channel");
}

TEST_F(WatchTest, EndsWithItsCollectionAndRefusesTheCursorAfterwards) {
  const std::string cursor = Consumer(client(), kNear).Stop();
  Consumer consumer(client(), kNear);
  ASSERT_OK(client().DropCollection("c"));
  EXPECT_REFUSED(consumer.End(), kNotFound, "\"c\"");
  ASSERT_OK(client().CreateCollection("c", Raw().settings, CollectionKind::kRecordings));
  EXPECT_REFUSED(Consumer(client(), kNear, cursor).End(), kFailedPrecondition, "dropped");
}

TEST_F(WatchTest, ResumesOnceTheServerHasRoomForItAgain) {
  config.max_watches = 2;
  Restart();
  Consumer oldest(client(), kNear);
  Consumer displaced(client(), kNear);
  Consumer rival(Connect(), kNear);
  EXPECT_REFUSED(Consumer(client(), kNear).End(), kResourceExhausted, "--max-watches");
  Append("a", kOneMatch);
  rival.Stop();
  EXPECT_THAT(displaced.First(1), ElementsAre("a@1"));
}

TEST_F(WatchTest, RefusesBadRequests) {
  const auto end = [&](const WatchOptions& options, const std::vector<Pattern>& patterns = kZero) {
    return Consumer(client(), options, "", patterns).End();
  };
  EXPECT_REFUSED(end({}), kInvalidArgument, "max_distance");
  EXPECT_REFUSED(end({.max_distance = INFINITY}), kInvalidArgument, "max_distance");
  EXPECT_REFUSED(end({.max_distance = NAN}), kInvalidArgument, "max_distance");
  EXPECT_REFUSED(end({.max_distance = 1, .spacing = "wide"}), kInvalidArgument, "spacing");
  EXPECT_REFUSED(end(kNear, {}), kInvalidArgument, "1 to 10000 patterns");
  EXPECT_REFUSED(end(kNear, std::vector(10'001, kZero[0])), kInvalidArgument, "has 10001");
  EXPECT_REFUSED(end(kNear, std::vector(11, Pattern{.values = {std::vector(100'000, 1.0)}})),
                 kInvalidArgument, "1000000 values");
  EXPECT_REFUSED(end(kNear, {kZero[0], {.values = {{NAN}}}}), kInvalidArgument, "pattern 1");
}

TEST_F(WatchTest, RefusesTheCursorOfAnotherWatch) {
  Append("a", {9});
  const std::string cursor = Consumer(client(), kNear).Stop();
  const auto end = [&](const std::function<void(WatchOptions&)>& change) {
    WatchOptions options = kNear;
    change(options);
    return Consumer(client(), options, cursor).End();
  };
  EXPECT_REFUSED(Consumer(client(), kNear, cursor, {{.values = {{1}}}}).End(), kInvalidArgument,
                 "other patterns");
  EXPECT_REFUSED(end([](auto& o) { o.max_distance = 2; }), kInvalidArgument, "max_distance");
  EXPECT_REFUSED(end([](auto& o) { o.spacing = "4"; }), kInvalidArgument, "spacing");
  EXPECT_REFUSED(end([](auto& o) { o.comparison.window = "1"; }), kInvalidArgument, "settings");
  EXPECT_REFUSED(end([](auto& o) { o.filter = {Filter::Text{"label = x"}}; }), kInvalidArgument,
                 "filter");
  WatchOptions spelled_out = kNear;
  spelled_out.comparison.measure = "dtw";
  EXPECT_EQ(Consumer(client(), spelled_out, cursor).Stop().size(), cursor.size());
}

TEST_F(WatchTest, RefusesACursorThatIsCutOrChangedAnywhere) {
  Append("a", {9});
  const std::string cursor = Consumer(client(), kNear).Stop();
  for (size_t at = 1; at < cursor.size(); ++at) {
    EXPECT_FALSE(WatchCursor::Parse(cursor.substr(0, at)).ok()) << at;
    std::string changed = cursor;
    changed[at] ^= 1;
    if (!WatchCursor::Parse(changed).ok()) continue;
    EXPECT_REFUSED(Consumer(client(), kNear, changed).End(), kInvalidArgument, "damaged") << at;
  }
}

}  // namespace
}  // namespace warpkin
