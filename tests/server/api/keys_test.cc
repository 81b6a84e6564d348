#include "server/api/access.h"
#include "tests/server/fixture.h"

namespace warpkin {
namespace {

// Neither of these opens a socket.
TEST(KeysTest, AServerBeyondLoopbackNeedsAKey) {
  using server::Keys;
  for (const char* open : {"0.0.0.0:1", "[::]:1", "127.example.test:1"}) {
    EXPECT_REFUSED(Keys::From({.listen = open}), kFailedPrecondition, "--allow-no-key");
    EXPECT_OK(Keys::From({.listen = open, .api_key = "k"}));
    EXPECT_OK(Keys::From({.listen = open, .allow_no_key = true}));
  }
  for (const char* closed : {"127.0.0.2:1", "[::1]:1", "localhost:1"}) {
    EXPECT_OK(Keys::From({.listen = closed}));
  }
  for (const char* bad : {"7411", ":1", "::1:1", "host:65536", "host:"}) {
    EXPECT_REFUSED(Keys::From({.listen = bad}), kInvalidArgument, "HOST:PORT");
  }
  EXPECT_REFUSED(Keys::From({.api_key = "k", .read_key = "k"}), kInvalidArgument, "differ");
  EXPECT_REFUSED(Keys::From({.api_key = "two words"}), kInvalidArgument, "spaces");
}

TEST(KeysTest, AClientKeepsItsKeyOffTheOpenNetwork) {
  const std::string address = "warpkin.invalid:1";
  EXPECT_REFUSED(Client::Connect({address, "k"}), kFailedPrecondition, "clear text");
  EXPECT_OK(Client::Connect({.address = address, .api_key = "k", .allow_plaintext_key = true}));
}

}  // namespace
}  // namespace warpkin
