// The guard and the handlers behind a transport that is not gRPC.
#include "server/api/guard.h"

#include "tests/server/api/fake_transport.h"
#include "tests/server/db/test_catalog.h"

namespace warpkin::server {
namespace {

class GuardTest : public CatalogTest {
 protected:
  void SetUp() override {
    ASSERT_OK(Put("c", "a", {1, 2}));
    guard.set_serving(true);
    transport.authorization = "Bearer read";
    transport.requests = {R"(collection: "c" query { values: [1, 2] })"};
  }

  absl::Status Serve(const Method& method) {
    OpenCall open(guard.open_calls(), transport);
    return guard.Serve(method, open);
  }
  absl::Status Serve(const char* method) { return Serve(MethodNamed(method)); }

  Metrics metrics{*catalog};
  Guard guard{Keys::From({.api_key = "full", .read_key = "read"}).value(),
              {.max_calls = 1, .slow_call = std::chrono::hours(1)},
              *catalog,
              metrics};
  FakeTransport transport;
};

TEST_F(GuardTest, ServesACall) {
  EXPECT_OK(Serve("Search"));
  EXPECT_THAT(transport.last_reply, testing::HasSubstr(R"(id: "a")"));
}

TEST_F(GuardTest, ChecksTheKeyBeforeARequestIsParsed) {
  for (const Method& method : Methods()) {
    transport.authorization = "Bearer wrong";
    EXPECT_REFUSED(Serve(method), kUnauthenticated, "key");
    if (method.access == Access::kRead) continue;
    transport.authorization = "Bearer read";
    EXPECT_REFUSED(Serve(method), kPermissionDenied, "full key");
  }
  EXPECT_EQ(transport.parsed, 0);
}

TEST_F(GuardTest, CountsARequestBeforeItIsParsed) {
  transport.request_bytes = 2 * kBudget;
  EXPECT_REFUSED(Serve("Search"), kResourceExhausted, "memory budget");
  EXPECT_EQ(transport.parsed, 0);
}

TEST_F(GuardTest, StopsAtTheTransportsInterruption) {
  transport.interruption = absl::CancelledError("the caller hung up");
  transport.authorization = "Bearer full";
  transport.requests = {R"(collection: "c" series { id: "b" values: [3, 4] } commit: true)"};
  EXPECT_REFUSED(Serve("WriteSeries"), kCancelled, "hung up");
  EXPECT_EQ(catalog->Find("c")->Describe().size, 1);
}

}  // namespace
}  // namespace warpkin::server
