// Subscriptions behind a transport that is not gRPC.
#include <atomic>
#include <future>
#include <thread>

#include "server/api/exchange.h"
#include "server/api/guard.h"
#include "tests/server/api/fake_transport.h"
#include "tests/server/db/test_catalog.h"
#include "warpkin/v1/warpkin.pb.h"

namespace warpkin::server {
namespace {

// Sends a reply for each commit.
class Commits final : public Subscription<v1::GetStatusResponse> {
 public:
  Commits(Call& call, Wake wake)
      : listener_(call.catalog().listeners(), [this, wake = std::move(wake)](const db::Commit&) {
          ++unsent_;
          wake();
        }) {}

  static absl::StatusOr<SubscriptionPtr<v1::GetStatusResponse>> Handle(
      Call& call, const v1::GetStatusRequest& /*request*/, Wake wake) {
    return std::make_unique<Commits>(call, std::move(wake));
  }

  absl::StatusOr<bool> Next(v1::GetStatusResponse& /*response*/) override {
    if (unsent_ == 0) return false;
    --unsent_;
    return true;
  }

 private:
  std::atomic<int> unsent_ = 1;  // A greeting.
  db::CommitListeners::Subscription listener_;
};

class Consumer final : public FeedTransport {
 public:
  std::string_view Authorization() const override { return "Bearer old"; }
  std::string Peer() const override { return "a:1"; }
  absl::Status CheckInterruption() override { return absl::OkStatus(); }
  absl::StatusOr<bool> Read(google::protobuf::Message& /*request*/, Reserve /*reserve*/) override {
    return true;
  }
  absl::Status Write(const google::protobuf::Message& /*response*/, bool /*last*/) override {
    ++replies;
    if (!stalled) feed->Resume();
    return absl::OkStatus();
  }
  void Abort(const absl::Status& /*status*/) override {}
  void Disconnect() override {}

  // Keeps a status of its own. Copies share a count in Abseil's library, out of the sight of
  // ThreadSanitizer, which would take the last copy's end for a race.
  void Finish(const absl::Status& status) override {
    end.set_value(absl::Status(status.code(), status.message()));
  }

  void AwaitReplies(int count) const {
    while (replies < count) std::this_thread::yield();
  }

  std::shared_ptr<Feed> feed;
  std::atomic<bool> stalled = false;
  std::atomic<int> replies = 0;
  std::promise<absl::Status> end;
};

class SubscriptionTest : public CatalogTest {
 protected:
  SubscriptionTest() {
    method.subscribe = [](Call& call, Transport& transport, Wake wake) {
      return Exchange(call, transport).Subscribe(Commits::Handle, std::move(wake));
    };
    guard.set_serving(true);
  }

  std::string WriteKeys(const char* text) {
    WriteFile(folder.path() / "keys", text);
    return folder.path() / "keys";
  }

  void Start(Consumer& reader) {
    reader.feed = guard.Subscribe(method, reader).value();
    reader.feed->Resume();
    reader.AwaitReplies(1);
  }

  Method method{.name = "Commits", .access = Access::kRead};
  Consumer quick;
  Consumer slow;
  Metrics metrics{*catalog};
  Guard guard{Keys::From({.read_key_file = WriteKeys("old")}).value(),
              {.max_calls = 1, .slow_call = std::chrono::hours(1)},
              *catalog,
              metrics};
};

TEST_F(SubscriptionTest, ASlowReaderDelaysOnlyItselfAndNeitherHasASlot) {
  slow.stalled = true;
  Start(slow);
  Start(quick);
  for (int i = 0; i < 20; ++i) ASSERT_OK(Put("c", std::to_string(i), {1, 2}));
  quick.AwaitReplies(21);
  EXPECT_EQ(slow.replies, 1);
  EXPECT_EQ(guard.open_calls().counts().at_work, 0);
  slow.stalled = false;
  slow.feed->Resume();
  slow.AwaitReplies(21);
  guard.Stop();
  EXPECT_REFUSED(quick.end.get_future().get(), kUnavailable, "stopping");
  EXPECT_REFUSED(slow.end.get_future().get(), kUnavailable, "stopping");
  EXPECT_EQ(quick.replies + slow.replies, 42);
}

TEST_F(SubscriptionTest, LastsAsLongAsItsKey) {
  Start(quick);
  WriteKeys("old\nnew");
  ASSERT_OK(guard.ReloadKeys());
  ASSERT_OK(Put("c", "a", {1, 2}));
  quick.AwaitReplies(2);
  WriteKeys("new");
  ASSERT_OK(guard.ReloadKeys());
  EXPECT_REFUSED(quick.end.get_future().get(), kUnauthenticated, "withdrawn");
  EXPECT_REFUSED(guard.Subscribe(method, slow), kUnauthenticated, "not one");
}

}  // namespace
}  // namespace warpkin::server
