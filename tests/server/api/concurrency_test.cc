// Many callers at once, without gRPC, so that ThreadSanitizer sees all that orders them.
#include <array>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "server/api/guard.h"
#include "tests/server/api/fake_transport.h"
#include "tests/server/db/test_catalog.h"

namespace warpkin::server {
namespace {

struct Step {
  const char* method;
  const char* request;  // $ID is the caller's own, and $N differs in each of its rounds.
};

constexpr auto kSteps = std::to_array<Step>({
    {"WriteSeries", R"(collection: "c" options { replace: true } commit: true
                       series { id: "$ID" label: "0" values: [1, $N, 2, 5] })"},
    {"Search", R"(collection: "c" query { id: "$ID" } options { k: 3 snn { s: 5 } })"},
    {"SearchBatch", R"(collection: "c" queries { id: "$ID" } queries { values: [1, 2, 3] })"},
    {"Classify", R"(collection: "c" queries { values: [3, $N, 1] } options { k: 3 })"},
    {"DistanceMatrix", R"(collection: "c" rows { id: "$ID" })"},
    {"Evaluate", R"(collection: "c")"},
    {"UpdateCollection", R"(collection: "c" comparison { window: "$N" })"},
    {"ListSeries", R"(collection: "c" filter { text: "label = 0" })"},
    {"DeleteSeries", R"(collection: "c" ids: "$ID")"},
    {"AppendRecordings", R"(collection: "r" options { create: true } commit: true at_end: true
                            token: "$ID/$N" pieces { id: "shared" values: [1, 2, $N] })"},
    {"Find", R"(collection: "r" patterns { values: [1, 2, 3] })"},
    {"CreateCollection", R"(collection: "$ID")"},
    {"ListCollections", ""},
    {"GetStatus", ""},
    {"DropCollection", R"(collection: "$ID")"},
});

class ConcurrencyTest : public CatalogTest {
 protected:
  // Returns the last reply.
  std::string Serve(const char* method, const std::string& request) {
    FakeTransport transport;
    transport.requests = {request};
    OpenCall open(guard.open_calls(), transport);
    EXPECT_OK(guard.Serve(MethodNamed(method), open)) << request;
    return transport.last_reply;
  }

  void RunRound(int caller, int round) {
    const std::string id = absl::StrCat("caller", caller);
    for (const Step& step : kSteps) {
      Serve(step.method,
            absl::StrReplaceAll(step.request, {{"$ID", id}, {"$N", absl::StrCat(round)}}));
    }
  }

  Metrics metrics{*catalog};
  Guard guard{Keys::From({.listen = "127.0.0.1:0"}).value(),
              {.max_calls = 100, .slow_call = std::chrono::hours(1)},
              *catalog,
              metrics};
};

TEST_F(ConcurrencyTest, EveryCallSucceedsAndNoWriteIsLost) {
  constexpr int kSeries = 100;
  constexpr int kCallers = 6;
  constexpr int kRounds = 15;
  guard.set_serving(true);
  std::string write = R"(collection: "c" options { create: true } commit: true)";
  for (int i = 0; i < kSeries; ++i) {
    absl::StrAppend(&write, " series { id: '", i, "' label: '", i % 2, "' values: [0, ", i, ", ",
                    i * i % 37, ", ", 200 * (i % 2) + 7, "] }");
  }
  Serve("WriteSeries", write);
  // Protobuf sets its tables up at their first use, in code that the sanitizer does not see.
  RunRound(kCallers, 0);

  std::vector<std::jthread> callers;
  for (int caller = 0; caller < kCallers; ++caller) {
    callers.emplace_back([this, caller] {
      for (int round = 0; round < kRounds; ++round) RunRound(caller, round);
    });
  }
  callers.clear();

  EXPECT_THAT(Serve("GetCollection", R"(collection: "c")"),
              testing::HasSubstr(absl::StrCat("series_count: ", kSeries, "\n")));
  EXPECT_THAT(
      Serve("GetCollection", R"(collection: "r")"),
      testing::HasSubstr(absl::StrCat("point_count: ", 3 * (kCallers * kRounds + 1), "\n")));
}

}  // namespace
}  // namespace warpkin::server
