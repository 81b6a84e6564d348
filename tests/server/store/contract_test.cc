#include "tests/server/store/contract.h"

#include <new>

#include "common/status_macros.h"
#include "tests/server/store/model.h"

namespace warpkin::server {
namespace {

using ::absl::StatusCode;

TEST_P(StoreContract, FollowsTheModelAcrossRestarts) {
  std::mt19937 random(7);
  Model model;
  for (int restart = 0; restart < 5; ++restart) {
    Open();
    ASSERT_EQ(LoadSummary(*store).value(), model.summary());
    for (int i = 0; i < 30; ++i) ASSERT_TRUE(store->Write(model.Change(random, 100)).ok());
    ASSERT_EQ(LoadSummary(*store).value(), model.summary());
  }
}

TEST_P(StoreContract, KeepsLongRecordingsAndAwkwardTextBitForBit) {
  const std::string text("1.0\0'; --\xf0\x9f\x93\x88", 13);
  const core::Metadata metadata{text, "007", {{text, text}, {"zero", -0.0}}};
  const core::Values points{MakeSeries("", 2'400'000)->values.data, 2};
  StoredCollection expected{"c", CollectionKind::kRecordings};
  expected.recordings = {
      std::make_shared<core::Recording>(core::Recording(metadata, 2, core::Clock::kNumbers)
                                            .Appended(points.view(), points.view().channel(0))
                                            .value()),
      std::make_shared<core::Recording>(core::Metadata{"empty"}, 2, core::Clock::kNone)};
  Open();
  ASSERT_TRUE(store
                  ->Write([&](Transaction& transaction) {
                    WK_RETURN_IF_ERROR(transaction.CreateCollection("c", expected.kind, {}));
                    WK_RETURN_IF_ERROR(transaction.PutRecording("c", *expected.recordings[0]));
                    return transaction.PutRecording("c", *expected.recordings[1]);
                  })
                  .ok());
  Summary summary;
  Summarize(expected, summary);
  EXPECT_EQ(LoadSummary(*store).value(), summary);
}

TEST_P(StoreContract, ARefusedChangeLeavesNothing) {
  Open();
  const std::vector<double> times = {1, 2, 3};
  const core::Recording stored = core::Recording({"r"}, 2, core::Clock::kUtc)
                                     .Appended(core::Values{{1, 2, 3, 4, 5, 6}, 2}.view(), times)
                                     .value();
  const auto fill = [&](Transaction& transaction) {
    WK_RETURN_IF_ERROR(transaction.CreateCollection("gait", CollectionKind::kSeries, {}));
    WK_RETURN_IF_ERROR(transaction.CreateCollection("ecg", CollectionKind::kRecordings, {}));
    return transaction.PutRecording("ecg", stored);
  };
  ASSERT_TRUE(store->Write(fill).ok());
  const Summary before = LoadSummary(*store).value();
  const auto after_a_step = [&](const std::function<absl::Status(Transaction&)>& step) {
    return store
        ->Write([&](Transaction& transaction) {
          WK_RETURN_IF_ERROR(transaction.CreateCollection("new", CollectionKind::kSeries, {}));
          return step(transaction);
        })
        .status();
  };
  EXPECT_THAT(after_a_step([](Transaction& t) { return t.DropCollection("GAIT"); }),
              Fails(StatusCode::kNotFound, "GAIT"));
  EXPECT_THAT(after_a_step([](Transaction& t) { return t.CreateCollection("gait", {}, {}); }),
              Fails(StatusCode::kAlreadyExists, "gait"));
  EXPECT_THAT(after_a_step([](Transaction& t) { return t.PutSeries("ecg", {}); }),
              Fails(StatusCode::kFailedPrecondition, "holds no series"));
  EXPECT_THAT(after_a_step([](Transaction& t) { return t.ChangeRecordings("gait", {}); }),
              Fails(StatusCode::kFailedPrecondition, "holds no recordings"));
  EXPECT_THROW(
      after_a_step([](Transaction&) -> absl::Status { throw std::bad_alloc(); }).IgnoreError(),
      std::bad_alloc);
  EXPECT_EQ(LoadSummary(*store).value(), before);
}

TEST_P(StoreContract, NumbersACollectionsCommitsInRisingOrderAcrossRestarts) {
  const auto create = [](Transaction& t) { return t.CreateCollection("c", {}, {}); };
  const auto put = [](Transaction& t) { return t.PutSeries("c", std::vector{MakeSeries("a", 3)}); };
  const auto drop = [](Transaction& t) { return t.DropCollection("c"); };
  int64_t last = kNoCommit;
  for (const Store::Change& change : std::vector<Store::Change>{create, put, drop, create, put}) {
    Open();
    const int64_t sequence = store->Write(change).value();
    EXPECT_GT(sequence, last);
    last = sequence;
  }
  EXPECT_EQ(store->Write([](Transaction&) { return absl::OkStatus(); }).value(), kNoCommit);

  Open();
  int64_t loaded = kNoCommit;
  const auto take = [&](const StoredCollection& collection) {
    loaded = collection.sequence;
    return absl::OkStatus();
  };
  ASSERT_EQ(store->Load(take, nullptr), absl::OkStatus());
  EXPECT_GE(loaded, last);
  EXPECT_GT(store->Write(drop).value(), loaded);
}

TEST_P(StoreContract, ARelabelHoldsUntilItsSeriesIsReplaced) {
  const std::vector<core::SeriesPtr> written = {MakeSeries("a", 3), MakeSeries("b", 4)};
  const std::vector<core::Metadata> entries = {{"a", "x", {{"n", 1.0}}}, {"b", "y"}, {"new", "z"}};
  const std::vector<core::SeriesPtr> later = {written[1], MakeSeries("new", 5)};
  Open();
  for (const Store::Change& change :
       std::vector<Store::Change>{[](Transaction& t) { return t.CreateCollection("c", {}, {}); },
                                  [&](Transaction& t) { return t.PutSeries("c", written); },
                                  [&](Transaction& t) { return t.Relabel("c", entries); },
                                  [&](Transaction& t) { return t.PutSeries("c", later); }}) {
    ASSERT_TRUE(store->Write(change).ok());
  }
  StoredCollection expected{.name = "c", .series = later};
  expected.series.push_back(
      std::make_shared<core::Series>(core::Series{entries[0], written[0]->values}));
  Summary summary;
  Summarize(expected, summary);
  Open();
  EXPECT_EQ(LoadSummary(*store).value(), summary);
}

TEST_P(StoreContract, KeepsAReceiptWithItsCollection) {
  const AppendReceipt receipt{"token", -1, {2, 3, 4, 5, 6}};
  const auto create = [](Transaction& transaction) {
    return transaction.CreateCollection("c", CollectionKind::kRecordings, {});
  };
  Open();
  ASSERT_TRUE(store->Write(create).ok());
  ASSERT_TRUE(store->Write([&](Transaction& t) { return t.PutReceipt("c", receipt); }).ok());
  Open();
  EXPECT_EQ(store->FindReceipt("c", "token").value(), receipt);
  EXPECT_EQ(store->FindReceipt("c", "other").value(), std::nullopt);
  ASSERT_TRUE(store->Write([](Transaction& t) { return t.DropCollection("c"); }).ok());
  EXPECT_EQ(store->FindReceipt("c", "token").value(), std::nullopt);
  ASSERT_TRUE(store->Write(create).ok());
  EXPECT_EQ(store->FindReceipt("c", "token").value(), std::nullopt);
}

}  // namespace
}  // namespace warpkin::server
