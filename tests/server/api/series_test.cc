#include <cmath>
#include <future>

#include "tests/server/fixture.h"

namespace warpkin {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

using CollectionsTest = ServerTest;
using WriteTest = ServerTest;
using ReadTest = ServerTest;

TEST_F(CollectionsTest, AreCreatedListedAndDropped) {
  ASSERT_OK(client().CreateCollection("B", {.comparison = {.measure = "EDR"}}));
  ASSERT_OK(client().CreateCollection("a.-_1", {}, CollectionKind::kRecordings));
  EXPECT_REFUSED(client().CreateCollection("B"), kAlreadyExists, "\"B\"");
  const auto all = client().ListCollections().value();
  ASSERT_EQ(all.size(), 2);
  EXPECT_EQ(all[0].settings, (Settings{{"edr", "5%", 0.25}, Normalize::kZ, Lengths::kResample}));
  EXPECT_EQ(all[1].kind, CollectionKind::kRecordings);
  EXPECT_EQ(all[1].settings.lengths, std::nullopt);
  ASSERT_OK(client().DropCollection("B"));
  Restart();
  EXPECT_REFUSED(client().GetCollection("B"), kNotFound, "\"B\"");
  EXPECT_REFUSED(client().DropCollection("B"), kNotFound, "\"B\"");
  EXPECT_EQ(client().GetStatus()->collection_count, 1);
}

TEST_F(CollectionsTest, RefuseBadNamesAndSettings) {
  for (const std::string& name : {std::string(), std::string("../x"), std::string(129, 'a')}) {
    EXPECT_REFUSED(client().CreateCollection(name), kInvalidArgument, "name");
  }
  const auto create = [&](const Settings& settings) {
    return client().CreateCollection("c", settings);
  };
  EXPECT_REFUSED(create({{.window = "0.1"}}), kInvalidArgument, "10%");
  EXPECT_REFUSED(create({{.measure = "cosine"}}), kInvalidArgument, "cosine");
  EXPECT_REFUSED(create({{.measure = "lcss"}, Normalize::kNone}), kInvalidArgument, "epsilon");
  EXPECT_REFUSED(create({.normalize = Normalize{9}}), kInvalidArgument, "normalize");
  EXPECT_REFUSED(create({.lengths = Lengths::kNative, .length = 5}), kInvalidArgument, "length");
  EXPECT_REFUSED(create({.length = -1}), kInvalidArgument, "length");
  EXPECT_THAT(*client().ListCollections(), IsEmpty());
}

TEST_F(CollectionsTest, KeepAnUpdatedComparison) {
  Store({Make("a", {0, 3, 0, 0, 0, 0})}, Raw("1"));
  ASSERT_OK(client().UpdateCollection("c", {.window = "2"}));
  Restart();
  const Answer answer = client().Search("c", Of({0, 0, 0, 3, 0, 0})).value();
  EXPECT_EQ(answer.settings.comparison.window, "2");
  EXPECT_EQ(answer.neighbors.at(0).distance, 0);
}

TEST_F(WriteTest, ReadsBackBitForBitAfterARestart) {
  std::vector<Series> series = Walks(40, 20'000);  // Several messages each way.
  series[0].tags = {{"site", "Zürich"}, {"floor", 0.0}};
  series[1].values.data[0] = -0.0;
  series[2].values.data[0] = 5e-324;
  Store(series);
  Restart();
  std::vector<Series> read;
  ASSERT_OK(client().Scan("c", {}, SinkInto(read)));
  ASSERT_TRUE(read == series);
  EXPECT_TRUE(std::signbit(read[1].values.data[0]));
  EXPECT_EQ(client().GetCollection("c")->point_count, 800'000);
}

TEST_F(WriteTest, CountsWhatItDid) {
  const WriteResult first =
      client().Write("c", {Make("a", {1, 2}), Make("b", {1, 2, 3})}, Raw()).value();
  EXPECT_TRUE(first.created);
  EXPECT_EQ(first.added, 2);
  EXPECT_EQ(first.resampled, 1);
  EXPECT_EQ(first.collection.settings.length, 3);

  const std::vector<Series> next = {Make("a", {9}), Make("b", {1, 2, 3}), Make("d", {4, 5, 6}),
                                    Make("d", {4, 5, 6})};
  EXPECT_REFUSED(client().Write("c", next), kAlreadyExists, "\"a\"");
  EXPECT_THAT(ListIds(), ElementsAre("a", "b"));
  const WriteResult second = client().Write("c", next, {.replace = true}).value();
  EXPECT_FALSE(second.created);
  EXPECT_EQ(std::tuple(second.added, second.replaced, second.unchanged), std::tuple(1, 1, 2));
  EXPECT_EQ(second.collection.point_count, 7);
}

TEST_F(WriteTest, ARefusedFirstWriteLeavesNoCollection) {
  const auto write = [&](Series bad) {
    return client().Write("c", {Make("a", {1, 2}), bad}, Raw());
  };
  EXPECT_REFUSED(write(Make("b", {1, NAN})), kInvalidArgument, "\"b\"");
  EXPECT_REFUSED(write(Make("b", {1, NAN})), kInvalidArgument, "position 1");
  EXPECT_REFUSED(write(Make("b", {})), kInvalidArgument, "\"b\"");
  EXPECT_REFUSED(write(Make("a", {2, 1})), kInvalidArgument, "twice");
  EXPECT_REFUSED(write(Make("", {1})), kInvalidArgument, "id");
  EXPECT_REFUSED(write(Make(std::string(257, 'x'), {1})), kInvalidArgument, "256");
  EXPECT_REFUSED(write(Make("b", {1}, "", {{"t", NAN}})), kInvalidArgument, "\"t\"");
  EXPECT_REFUSED(write({"b", "", {}, {{1, 2}, 2}}), kInvalidArgument, "channel");
  EXPECT_REFUSED(write({"b", "", {}, {{1, 2}, -1}}), kInvalidArgument, "channel");
  EXPECT_REFUSED(write(Make("b", Walk(100'001, 0))), kInvalidArgument, "\"b\"");
  EXPECT_REFUSED(write(Make("b", std::vector<double>(3'000'000))), kInvalidArgument, "recording");
  for (const char* text : {"caf\xe9", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\x80"}) {
    EXPECT_REFUSED(write(Make("b", {1}, text)), kInvalidArgument, "is not UTF-8");
  }
  EXPECT_REFUSED(client().Write("c", {Make("a", {1})}), kNotFound, "\"c\"");
  EXPECT_THAT(*client().ListCollections(), IsEmpty());
}

TEST_F(WriteTest, ASourceThatFailsLateWritesNothing) {
  int next = 0;
  const Source<Series> source = [&]() -> absl::StatusOr<std::optional<Series>> {
    if (++next == 50) return absl::DataLossError("truncated");
    return Make(std::to_string(next), std::vector<double>(10'000));
  };
  EXPECT_REFUSED(client().Write("c", source, Raw()), kDataLoss, "truncated");
  EXPECT_THAT(*client().ListCollections(), IsEmpty());
}

TEST_F(WriteTest, SettingsMustAgreeWithTheCollection) {
  Store({Make("a", {1, 2})});
  EXPECT_REFUSED(client().Write("c", {Make("b", {1, 2})}, Raw("1")), kFailedPrecondition,
                 "window 0");
  EXPECT_REFUSED(
      client().Write("c", {Make("b", {1, 2})}, {.settings = {.normalize = Normalize::kZ}}),
      kFailedPrecondition, "normalize none");
  EXPECT_OK(client().Write("c", {Make("b", {1, 2})},
                           {.settings = client().GetCollection("c")->settings}));
}

TEST_F(WriteTest, AStalledStreamHoldsUpNobodyAndIsCheckedAgainAtCommit) {
  Store({Make("a", {1})});
  int next = 0;
  const Source<Series> source = [&]() -> std::optional<Series> {
    if (++next <= 100) return Make(std::to_string(next), std::vector<double>(10'000));
    Store({Make("1", {7})});
    return std::nullopt;
  };
  EXPECT_REFUSED(client().Write("c", source), kAlreadyExists, "\"1\"");
  EXPECT_THAT(ListIds(), ElementsAre("1", "a"));
}

TEST_F(WriteTest, RacingCreatorsShareOneCollection) {
  std::vector<std::future<WriteResult>> writers;
  for (int i = 0; i < 8; ++i) {
    writers.push_back(std::async(std::launch::async, [this, i] {
      return client().Write("c", {Make(std::to_string(i), {1, 2})}, Raw()).value();
    }));
  }
  int creators = 0;
  for (auto& writer : writers) creators += writer.get().created ? 1 : 0;
  EXPECT_EQ(creators, 1);
  EXPECT_EQ(ListIds().size(), 8);
}

TEST_F(ReadTest, ListsInPagesInIdOrder) {
  std::vector<Series> series = Walks(2'000, 2);
  for (Series& one : series) one.tags = {{"note", std::string(1'000, 'x')}};
  Store(series);
  EXPECT_EQ(ListIds(), IdsOf(series));
  std::vector<SeriesInfo> some;
  ASSERT_OK(client().List("c", {Filter::LabelIn{{"odd"}}}, SinkInto(some), 2));
  EXPECT_THAT(IdsOf(some), ElementsAre("1", "3"));
}

TEST_F(ReadTest, FiltersByLabelAndTag) {
  Store({Make("a", {1}, "x", {{"n", 1.0}}), Make("b", {1}, "y", {{"n", 2.0}}),
         Make("c", {1}, "", {{"n", "2"}})});
  const Filter above_one{Filter::TagRange{.key = "n", .min = 1, .min_exclusive = true}};
  EXPECT_THAT(ListIds(above_one), ElementsAre("b"));
  EXPECT_THAT(ListIds({Filter::None{{above_one}}}), ElementsAre("a", "c"));
  EXPECT_THAT(ListIds({Filter::TagIn{"n", {1.0, "2"}}}), ElementsAre("a", "c"));
  EXPECT_THAT(ListIds({Filter::Any{{above_one, {Filter::LabelIn{{""}}}}}}), ElementsAre("b", "c"));

  Filter deep;
  for (int i = 0; i < 32; ++i) deep = {Filter::None{{deep}}};
  for (const Filter& large : {deep, Filter{Filter::Any{std::vector<Filter>(1'000)}},
                              Filter{Filter::LabelIn{std::vector<std::string>(10'001)}}}) {
    EXPECT_REFUSED(client().DeleteWhere("c", large), kInvalidArgument, "too large");
  }
}

TEST_F(ReadTest, GetsAndDeletesByIdOrNotAtAll) {
  Store(Walks(5, 4));
  EXPECT_THAT(IdsOf(*client().Get("c", {"3", "1"})), ElementsAre("3", "1"));
  EXPECT_THAT(*client().Get("c", {}), IsEmpty());
  EXPECT_REFUSED(client().Get("c", {"1", "x"}), kNotFound, "\"x\"");
  EXPECT_REFUSED(client().Delete("c", {"1", "x"}), kNotFound, "\"x\"");
  EXPECT_EQ(*client().Delete("c", {}), 0);
  EXPECT_EQ(*client().Delete("c", {"0", "0", "x"}, true), 1);
  EXPECT_EQ(*client().DeleteWhere("c", {Filter::LabelIn{{"odd"}}}), 2);
  EXPECT_EQ(client().GetCollection("c")->point_count, 8);
  Restart();
  EXPECT_THAT(ListIds(), ElementsAre("2", "4"));
}

TEST_F(ReadTest, ABackupRestoresIntoAnEmptyFolder) {
  Store(Walks(30, 10'000));
  std::string copy;
  ASSERT_OK(client().Backup([&](const std::string& bytes) {
    copy += bytes;
    return absl::OkStatus();
  }));
  config.data_dir = folder() / "restored";
  std::filesystem::create_directory(config.data_dir);
  server::WriteFile(folder() / "restored/warpkin.db", copy);
  Restart();
  EXPECT_TRUE(client().Get("c", {"29"})->at(0) == Walks(30, 10'000).back());
}

}  // namespace
}  // namespace warpkin
