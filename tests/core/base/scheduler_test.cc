#include "core/base/scheduler.h"

#include <atomic>
#include <latch>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

namespace warpkin::core {
namespace {

TEST(Scheduler, RunsEachIndexOnceOnNoMoreThreadsThanAllowed) {
  Scheduler scheduler(3);
  std::atomic<int> computing = 0;
  std::atomic<bool> exceeded = false;
  std::vector<std::atomic<int>> runs(400);
  const auto nested = [&](Job& job) {
    return job.ParallelFor(20, [&](size_t outer, Job& worker) {
      return worker.ParallelFor(20, [&](size_t inner, Job&) {
        if (++computing > 3) exceeded = true;
        ++runs[outer * 20 + inner];
        std::this_thread::yield();
        --computing;
        return absl::OkStatus();
      });
    });
  };
  {
    std::vector<std::jthread> callers(6);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] { EXPECT_TRUE(scheduler.Run({}, nested).ok()); });
    }
  }
  EXPECT_FALSE(exceeded);
  for (const std::atomic<int>& count : runs) ASSERT_EQ(count, 6);
}

TEST(Scheduler, ALoopUsesFreeThreadsAndReturnsItsError) {
  std::latch together(2);
  const absl::Status status = Scheduler(2).Run({}, [&](Job& job) {
    return job.ParallelFor(2, [&](size_t index, Job&) {
      together.arrive_and_wait();
      return index == 1 ? absl::DataLossError("second") : absl::OkStatus();
    });
  });
  EXPECT_TRUE(absl::IsDataLoss(status));
}

TEST(Scheduler, AnEndlessJobLetsOthersRunAndCanBeStopped) {
  Scheduler scheduler(1);
  std::latch started(1);
  std::atomic<bool> stop = false;
  const std::jthread endless([&] {
    const Interruption interruption = [&] {
      return stop ? absl::CancelledError("") : absl::OkStatus();
    };
    EXPECT_TRUE(absl::IsCancelled(scheduler.Run(interruption, [&](Job& job) {
      started.count_down();
      absl::Status status;
      while (status.ok()) status = job.Poll();
      return status;
    })));
  });
  started.wait();
  EXPECT_TRUE(scheduler
                  .Run({},
                       [&](Job&) {
                         stop = true;
                         return absl::OkStatus();
                       })
                  .ok());
}

}  // namespace
}  // namespace warpkin::core
