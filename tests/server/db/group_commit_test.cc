#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <thread>
#include <vector>

#include "server/db/items.h"
#include "tests/server/db/run_together.h"
#include "tests/server/db/test_catalog.h"

namespace warpkin::server::db {
namespace {

using ::absl::StatusCode;
using ::testing::ElementsAre;

// A small mutation that changes nothing, and that the store has no room for.
class Failing final : public Mutation {
 public:
  absl::Status Apply(NextVersion& /*next*/) override { return absl::OkStatus(); }
  absl::Status Record(Transaction& /*transaction*/) const override {
    return absl::ResourceExhaustedError("no room");
  }
  Reach reach() const override { return {}; }
  WriteSize size() const override { return WriteSize::kSmall; }
};

class GroupCommitTest : public CatalogTest {
 protected:
  QueuedCall Putting(const std::string& id, std::vector<double> values) {
    return [=, this](const core::Interruption& stop) { return Put("c", id, values, stop); };
  }

  QueuedCall Deleting(const std::string& id) {
    return [=, this](const core::Interruption& stop) {
      Context own(*catalog, stop);
      return DeleteItems(own, "c", {.ids = {id}}).status();
    };
  }

  double ValueOf(const std::string& id) {
    const core::SeriesPtr series = catalog->Find("c")->Current()->series().Find(id);
    return series ? series->values.data[0] : -1;
  }
};

TEST_F(GroupCommitTest, WritesThatWaitTogetherShareACommitAndAreJudgedInOrder) {
  int commits = 0;
  {
    const CommitListeners::Subscription counting(catalog->listeners(),
                                                 [&](const Commit&) { ++commits; });
    EXPECT_THAT(RunTogether(*catalog,
                            {Deleting("a"), Putting("a", {1}), Putting("a", {2}), Putting("b", {3}),
                             Deleting("b"), Deleting("b"), Putting("b", {4}), Putting("b", {4})}),
                ElementsAre(StatusCode::kNotFound, StatusCode::kOk, StatusCode::kAlreadyExists,
                            StatusCode::kOk, StatusCode::kOk, StatusCode::kNotFound,
                            StatusCode::kOk, StatusCode::kOk));
  }
  EXPECT_EQ(commits, 1);
  for (int start = 0; start < 2; ++start) {
    EXPECT_EQ(ValueOf("a"), 1);
    EXPECT_EQ(ValueOf("b"), 4);
    EXPECT_EQ(catalog->Find("c")->Current()->points, 2);
    Reopen();
  }
}

TEST_F(GroupCommitTest, AWriteThatCannotBeStoredFailsAlone) {
  ASSERT_OK(Put("c", "first", {0}));
  Failing failing;
  const QueuedCall fail = [&](const core::Interruption& stop) {
    return catalog->Commit("c", failing, stop).status();
  };
  EXPECT_THAT(
      RunTogether(*catalog, {Putting("a", {1}), fail, Putting("a", {2}), Deleting("first")}),
      ElementsAre(StatusCode::kOk, StatusCode::kResourceExhausted, StatusCode::kAlreadyExists,
                  StatusCode::kOk));
  Reopen();
  EXPECT_EQ(ValueOf("a"), 1);
  EXPECT_EQ(ValueOf("first"), -1);
}

TEST_F(GroupCommitTest, AWriteThatWaitsForTheStoreGivesUpAtItsDeadlineAndLeavesNothing) {
  ASSERT_OK(Put("c", "first", {0}));
  const auto while_holding_the_store = [&](Transaction&) {
    const Stopwatch stopwatch;
    const core::Interruption deadline = [&] {
      return stopwatch.Seconds() < 0.05 ? absl::OkStatus() : absl::DeadlineExceededError("late");
    };
    EXPECT_REFUSED(Put("c", "late", {1}, deadline), kDeadlineExceeded, "late");
    return absl::OkStatus();
  };
  ASSERT_OK(catalog->store().Write(while_holding_the_store, WriteSize::kMedium));
  EXPECT_EQ(ValueOf("late"), -1);
  Reopen();
  EXPECT_EQ(ValueOf("late"), -1);
}

}  // namespace
}  // namespace warpkin::server::db
