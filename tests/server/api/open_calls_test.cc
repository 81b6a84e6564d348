// Who gets a call slot, and who gives way.
#include <deque>

#include "server/api/open_call.h"
#include "tests/server/api/fake_transport.h"
#include "tests/server/db/test_catalog.h"

namespace warpkin::server {
namespace {

class OpenCallsTest : public CatalogTest {
 protected:
  struct Stream : FakeTransport {
    Stream(OpenCalls& table, std::string from) : peer(std::move(from)), open(table, *this) {}
    std::string Peer() const override { return peer; }

    std::string peer;
    absl::Status entered;
    OpenCall open;
  };

  Stream& Open(const GrantPtr& key, const std::string& peer, bool subscription = false) {
    Stream& stream = streams.emplace_back(table, peer);
    stream.entered = stream.open.Enter(&MethodNamed("SearchBatch"), key, subscription);
    return stream;
  }

  // Starts calls until one is refused, each on a new connection if `peer` has no port.
  int SlotsFor(const GrantPtr& key, const std::string& peer) {
    for (int count = 0;; ++count) {
      Stream& stream = Open(key, peer.ends_with(':') ? peer + std::to_string(100 + count) : peer);
      if (stream.entered.ok() && stream.open.Proceed().ok()) continue;
      streams.pop_back();
      return count;
    }
  }

  const GrantPtr one = std::make_shared<Grant>(Access::kRead, db::Scope());
  const GrantPtr other = std::make_shared<Grant>(Access::kRead, db::Scope());
  OpenCalls table{{.max_calls = 16, .max_streams = 8, .max_watches = 4}, *catalog};
  std::deque<Stream> streams;
};

TEST_F(OpenCallsTest, NoConnectionHostOrKeyTakesAllSlots) {
  EXPECT_EQ(SlotsFor(one, "a:1"), 16);
  EXPECT_EQ(SlotsFor(one, "a:"), 2);
  EXPECT_EQ(SlotsFor(one, "b:"), 2);
  EXPECT_EQ(SlotsFor(other, "a:"), 2);
  EXPECT_EQ(SlotsFor(other, "c:"), 0);
  streams.pop_front();
  EXPECT_EQ(SlotsFor(other, "c:"), 1);
}

TEST_F(OpenCallsTest, TheLongestIdleStreamOfWhoeverHasMostGivesWay) {
  const Stream& paused = Open(one, "a:1");
  const Stream& first = Open(one, "a:2");
  for (int i = 0; i < 6; ++i) Open(one, "a:2");
  EXPECT_OK(first.aborted);
  for (int i = 0; i < 100; ++i) EXPECT_OK(Open(one, "a:2").entered);
  EXPECT_REFUSED(first.aborted, kResourceExhausted, "8 waiting streams");
  EXPECT_OK(paused.aborted);
  EXPECT_EQ(table.counts().waiting, 8);
  EXPECT_EQ(SlotsFor(one, "a:3"), 16);
}

TEST_F(OpenCallsTest, SubscriptionsAreSharedOutEvenly) {
  for (int i = 0; i < 4; ++i) EXPECT_OK(Open(one, "a:1", true).entered);
  for (int i = 0; i < 2; ++i) EXPECT_OK(Open(other, "a:1", true).entered);
  EXPECT_REFUSED(Open(other, "a:1", true).entered, kResourceExhausted, "--max-watches");
  EXPECT_OK(streams[1].aborted);
  EXPECT_REFUSED(streams[2].aborted, kResourceExhausted, "--max-watches");
}

}  // namespace
}  // namespace warpkin::server
