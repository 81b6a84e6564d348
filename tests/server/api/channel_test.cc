#include "tests/server/fixture.h"

namespace warpkin {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Values Xy() { return {{1, 2, 10, 20}, 2, {"x", "y"}}; }
Values Yx() { return {{10, 20, 1, 2}, 2, {"Y", "x"}}; }
Values Unnamed() { return {{1, 2, 10, 20}, 2}; }

class ChannelTest : public ServerTest {
 protected:
  absl::StatusOr<WriteResult> Write(std::string id, Values values) {
    return client().Write("c", {{.id = std::move(id), .label = "l", .values = std::move(values)}},
                          Raw());
  }
  Values Stored(const std::string& id) { return client().Get("c", {id})->at(0).values; }
  std::vector<std::string> Names() { return client().GetCollection("c")->settings.channel_names; }
};

TEST_F(ChannelTest, TheFirstNamedSeriesSettlesTheOrder) {
  Store(
      {{.id = "a", .values = Unnamed()}, {.id = "b", .values = Xy()}, {.id = "c", .values = Yx()}});
  ASSERT_OK(Write("d", Yx()));
  Restart();
  for (const char* id : {"a", "b", "c", "d"}) EXPECT_EQ(Stored(id), Xy()) << id;
  EXPECT_EQ(Write("d", Xy())->unchanged, 1);
}

TEST_F(ChannelTest, ACollectionWithoutNamesTakesThemFromAnyLaterWrite) {
  ASSERT_OK(Write("a", Unnamed()));
  EXPECT_EQ(client().Search("c", {.values = Xy()})->neighbors.at(0).distance, 0);
  EXPECT_THAT(Names(), IsEmpty());
  EXPECT_REFUSED(Write("b", {{1, 2, 3}, 3, {"x", "y", "z"}}), kInvalidArgument, "3 channels");
  EXPECT_EQ(Write("a", Xy())->unchanged, 1);
  Restart();
  EXPECT_THAT(Names(), ElementsAre("x", "y"));
}

TEST_F(ChannelTest, EveryKindOfQueryIsMatchedByName) {
  ASSERT_OK(Write("a", Xy()));
  const Query query{.values = Yx()};
  EXPECT_EQ(client().Search("c", query)->neighbors.at(0).distance, 0);
  EXPECT_EQ(client().Distance("c", query, {.id = "a"})->distance, 0);
  EXPECT_EQ(client().Prepare("c", query)->values, Xy());
  std::vector<Answer> answers;
  ASSERT_OK(client().SearchBatch("c", SourceOf<Query>({query, {.values = Unnamed()}}), {},
                                 SinkInto(answers)));
  EXPECT_EQ(answers.at(0).neighbors.at(0).distance + answers.at(1).neighbors.at(0).distance, 0);
  std::vector<Classification> classes;
  ASSERT_OK(client().Classify("c", SourceOf<Query>({query}), {}, SinkInto(classes)));
  EXPECT_EQ(classes.at(0).votes.at(0).nearest_distance, 0);
  std::vector<MatrixHeader> headers;
  std::vector<std::vector<double>> rows;
  ASSERT_OK(client().DistanceMatrix("c", {.rows = {query}}, SinkInto(headers), SinkInto(rows)));
  EXPECT_THAT(rows, ElementsAre(ElementsAre(0)));
  ASSERT_OK(client().Append("r", {.id = "r", .values = Xy()}, Raw()));
  EXPECT_EQ(client().Find("r", {Yx()})->matches.at(0).distance, 0);
}

TEST_F(ChannelTest, OtherNamesAreRefusedWithBothLists) {
  ASSERT_OK(Write("a", Xy()));
  EXPECT_REFUSED(Write("b", {{1, 2}, 2, {"x", "z"}}), kInvalidArgument,
                 R"(("x", "z") and no "y", but the collection has ("x", "y"))");
  EXPECT_REFUSED(Write("b", {{1, 2, 3}, 3, {"x", "y", "z"}}), kInvalidArgument, "by position");
  EXPECT_REFUSED(client().Search("c", {.values = {{1}, 1, {"x"}}}), kInvalidArgument, R"(no "y")");
  EXPECT_REFUSED(Write("b", {{1, 2}, 2, {"x", "x"}}), kInvalidArgument, "two channels named");
  EXPECT_REFUSED(Write("b", {{1, 2}, 2, {"x"}}), kInvalidArgument, "2 channels, but 1 name");
  EXPECT_REFUSED(Write("b", {{1, 2}, 2, {"x", ""}}), kInvalidArgument, "0 bytes");
}

TEST_F(ChannelTest, AnExactMatchComesBeforeOneThatIgnoresCase) {
  ASSERT_OK(Write("a", {{1, 2, 3}, 3, {"ab", "AB", "c"}}));
  EXPECT_EQ(Write("a", {{3, 2, 1}, 3, {"C", "AB", "ab"}})->unchanged, 1);
  EXPECT_REFUSED(Write("b", {{1, 2, 3}, 3, {"Ab", "aB", "c"}}), kInvalidArgument, "these names");
}

TEST_F(ChannelTest, ASingleChannelHasNoName) {
  EXPECT_EQ(client().CreateCollection("d", {.channel_names = {"price"}})->settings.channels, 0);
  ASSERT_OK(Write("a", {{1}, 1, {"price"}}));
  ASSERT_OK(Write("b", {{1}, 1, {"value"}}));
  EXPECT_THAT(Names(), IsEmpty());
}

TEST_F(ChannelTest, SettingsCanGiveTheNames) {
  EXPECT_EQ(client().CreateCollection("c", {.channel_names = {"x", "y"}})->settings.channels, 2);
  const std::vector<Series> series = {{.id = "a", .values = Yx()}};
  ASSERT_OK(client().Write("c", series, {.settings = {.channel_names = {"X", "Y"}}}));
  EXPECT_EQ(Stored("a"), Xy());
  EXPECT_REFUSED(client().Write("c", series, {.settings = {.channel_names = {"y", "x"}}}),
                 kFailedPrecondition, R"(the channels ("x", "y"))");
  EXPECT_REFUSED(client().CreateCollection("d", {.channels = 3, .channel_names = {"x", "y"}}),
                 kInvalidArgument, "3 channels, but 2 names");
}

// Yields items of 100,000 points in the order y, x, and then lets `rival` write. That is
// enough for flow control to make the server read the first before the rival's.
template <class Item>
Source<Item> OvertakenBy(const std::function<void()>& rival) {
  return [rival, sent = 0]() mutable -> std::optional<Item> {
    constexpr int kItems = 20;
    constexpr size_t kPoints = 100'000;
    if (++sent > kItems) {
      rival();
      return std::nullopt;
    }
    Values values{std::vector<double>(kPoints, 10), 2, {"y", "x"}};
    values.data.resize(2 * kPoints, 1);
    return Item{.id = std::to_string(sent), .values = std::move(values)};
  };
}

TEST_F(ChannelTest, TwoFirstWritesAtOnceAgreeOnOneOrder) {
  ASSERT_OK(client().Write("c", OvertakenBy<Series>([&] { EXPECT_OK(Write("a", Xy())); }), Raw()));
  EXPECT_EQ(Stored("1").channel(0)[0], 1);

  const auto append = [&] { EXPECT_OK(client().Append("r", {.id = "a", .values = Xy()}, Raw())); };
  ASSERT_OK(client().Append("r", OvertakenBy<RecordingPiece>(append), Raw()));
  EXPECT_EQ(client().ReadRecording("r", "1", {.length = 1})->values,
            (Values{{1, 10}, 2, {"x", "y"}}));
}

TEST_F(ChannelTest, EveryPartOfALargePieceKeepsItsNames) {
  ASSERT_OK(client().Append("r", {.id = "r", .values = Xy()}, Raw()));
  const Values large{Walk(600'000, 1), 2, {"y", "x"}};
  ASSERT_OK(client().Append("r", {.id = "r", .start = 2, .values = large}));
  const Values read = client().ReadRecording("r", "r", {.start = 2})->values;
  EXPECT_THAT(read.channel_names, ElementsAre("x", "y"));
  EXPECT_TRUE(std::ranges::equal(read.channel(0), large.channel(1)));
}

}  // namespace
}  // namespace warpkin
