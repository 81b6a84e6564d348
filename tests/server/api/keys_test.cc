#include "server/api/access.h"
#include "server/grpc/listener.h"
#include "tests/server/fixture.h"

namespace warpkin {
namespace {

// None of these opens a socket.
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

TEST(KeysTest, AnOldGrpcStaysOnLoopback) {
  using server::RequireSafeGrpc;
  EXPECT_REFUSED(RequireSafeGrpc({.listen = "0.0.0.0:1"}, "1.51.1"), kFailedPrecondition,
                 "--allow-old-grpc");
  EXPECT_OK(RequireSafeGrpc({.listen = "0.0.0.0:1", .allow_old_grpc = true}, "1.51.1"));
  EXPECT_OK(RequireSafeGrpc({.listen = "127.0.0.1:1"}, "1.51.1"));
  for (const char* current : {"1.60.0", "1.100.0-dev", "2.0.0"}) {
    EXPECT_OK(RequireSafeGrpc({.listen = "0.0.0.0:1"}, current));
  }
}

TEST(KeysTest, AKeyFileIsReadStrictlyAndNeverQuoted) {
  const server::TemporaryFolder folder;
  const auto keys_in = [path = folder.path() / "keys"](const char* text) {
    server::WriteFile(path, text);
    return server::Keys::From({.api_key_file = path});
  };
  EXPECT_REFUSED(keys_in("#one-word\n"), kInvalidArgument, "holds no key");
  const auto keys = keys_in("# Old\r\n#gone\r\nold\r\n\r\nnew collections=a,b-* # New\r\n").value();
  EXPECT_FALSE(keys.Check("bearer old").value()->scope().limited());
  EXPECT_REFUSED(keys.Check("Bearer #gone"), kUnauthenticated, "not one");
  const server::db::Scope scope = keys.Check("BEARER  new").value()->scope();
  EXPECT_TRUE(scope.Allows("a") && scope.Allows("b-") && scope.Allows("b-1"));
  EXPECT_FALSE(scope.Allows("ab") || scope.Allows("b") || scope.Allows(""));
  for (const char* bad : {"k\nsecret a", "k\nsecret collections=", "k\nsecret collections=a, b",
                          "k\nsecret collections=*a", "secret\ncollections=a", "secret\nsecret"}) {
    EXPECT_REFUSED(keys_in(bad), kInvalidArgument, "line 2") << bad;
    EXPECT_THAT(keys_in(bad).status().ToString(), testing::Not(testing::HasSubstr("secret")));
  }
}

TEST(KeysTest, AClientKeepsItsKeyOffTheOpenNetwork) {
  const std::string address = "warpkin.invalid:1";
  EXPECT_REFUSED(Client::Connect({address, "k"}), kFailedPrecondition, "clear text");
  EXPECT_OK(Client::Connect({.address = address, .api_key = "k", .allow_plaintext_key = true}));
}

}  // namespace
}  // namespace warpkin
