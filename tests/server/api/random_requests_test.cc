#include <gtest/gtest.h>

#include <random>
#include <set>
#include <vector>

#include "tests/server/api/fuzz_requests.h"

namespace warpkin::server {
namespace {

TEST(RandomRequestsTest, AreServedOrRefused) {
  std::mt19937 random(1);
  std::set<absl::StatusCode> codes;
  for (int i = 0; i < 2'000; ++i) {
    std::vector<uint8_t> bytes(random() % 60);
    for (uint8_t& byte : bytes) byte = random();
    const absl::Status status = RunFuzzedRequests(bytes);
    ASSERT_TRUE(IsOrderly(status)) << "input " << i << ": " << status;
    codes.insert(status.code());
  }
  EXPECT_GE(codes.size(), 5);  // The requests get past the first checks.
}

}  // namespace
}  // namespace warpkin::server
