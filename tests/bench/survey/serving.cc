#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>

#include "absl/cleanup/cleanup.h"
#include "client/formats/writers/matrix_writer.h"
#include "fmt/core.h"
#include "tests/bench/survey/groups.h"

namespace warpkin::survey {
namespace {

// The time of each of many calls, shortest first.
std::vector<double> Latencies(const Rig& rig, const std::function<void(int)>& call) {
  std::vector<double> times;
  rig.Each([&](int count) {
    for (int i = 0; i < count; ++i) times.push_back(Seconds([&] { call(i); }));
  });
  std::ranges::sort(times);
  return times;
}

double Percentile(const std::vector<double>& sorted, size_t percent) {
  return sorted[sorted.size() * percent / 100];
}

std::vector<double> SearchLatencies(const Rig& rig, const std::string& collection) {
  return Latencies(rig, [&](int i) { Must(rig.client().Search(collection, rig.queries()[i])); });
}

void TimeSearchUnderWrites(const Rig& rig, const std::string& collection) {
  const double idle = Percentile(SearchLatencies(rig, collection), 99);
  std::atomic<bool> stop = false;
  std::future<void> writer = std::async(std::launch::async, [&] {
    // It replaces a few series over and over, or the searches would meet a growing collection.
    for (int i = 0; !stop; ++i) {
      Series series = MakeSeries(rig.workload().kind, 3, i, rig.workload().length);
      series.id = fmt::format("written-{}", i % 16);
      Must(rig.client().Write(collection, {series}, {.replace = true}));
    }
  });
  const absl::Cleanup stop_on_failure = [&stop] { stop = true; };
  const double busy = Percentile(SearchLatencies(rig, collection), 99);
  stop = true;
  writer.get();
  rig.Report("p99 of 1-NN under writes", busy, {"idle", idle, 3});
}

void Shell(const std::string& command) {
  if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
}

}  // namespace

void TimeWrites(Rig& rig) {
  const double import = rig.Report("import", rig.import_seconds());
  rig.Report("restart", Seconds([&] { rig.Restart(); }),
             {"the import and 50 ms", import + 0.05, 1});
  const Client& client = rig.client();
  rig.Report("read everything back",
             Seconds([&] { Must(client.Scan(Rig::kMain, {}, Discard<Series>)); }));

  std::span<const Series> series = rig.Subset(1000 * rig.workload().length);
  const auto count = static_cast<double>(series.size());
  rig.Import("bulk", series);
  const double write = rig.Report(fmt::format("write one series, {} times", series.size()),
                                  Seconds([&] {
                                    for (const Series& one : series)
                                      Must(client.Write("drip", {one}, {.create = true}));
                                  }) / count);
  rig.Report("1-NN among those", rig.Search("drip"), {"one import", rig.Search("bulk"), 2});

  const Series extra = {.id = "extra", .values = rig.queries()[0].values};
  rig.Report("write and delete one in the whole", rig.Each([&](int times) {
    for (; times > 0; --times) {
      Must(client.Write(Rig::kMain, {extra}));
      Must(client.Delete(Rig::kMain, {extra.id}));
    }
  }),
             {"two writes to a small one", 2 * write, 3});

  series = rig.Subset(2'000'000);
  rig.Import("halved", series);
  const double whole = rig.Search("halved");
  rig.Report(fmt::format("delete half of {} series", series.size()), Seconds([&] {
               Must(client.DeleteWhere("halved", {Filter::TagRange{"bucket", 50}}));
             }));
  rig.Report("1-NN among the rest", rig.Search("halved"), {"before", whole, 2});
  TimeSearchUnderWrites(rig, "halved");
  for (const char* name : {"bulk", "drip", "halved"}) Must(client.DropCollection(name));
}

void TimeClients(Rig& rig) {
  const double empty =
      rig.Report("an empty call",
                 Percentile(Latencies(rig, [&](int) { Must(rig.client().GetStatus()); }), 50));
  const double batch = rig.Report("1-NN in a batch, C++", rig.Search(Rig::kMain));
  const double own_call = rig.Each([&](int count) {
    for (const Query& query : rig.queries().first(count))
      Must(rig.client().Search(Rig::kMain, query));
  });
  rig.Report("1-NN in a call of its own, C++", own_call,
             rig.workload().count >= 100'000 ? Limit{"a batched query", batch, 1.5}
                                             : Limit{"those two together", empty + batch, 2});

  // A program's start would drown a short batch, so this one lasts half a second at most.
  const auto queries =
      rig.queries().first(std::clamp(static_cast<int>(0.5 / batch), 2, Rig::kQueryCount));
  const auto count = static_cast<double>(queries.size());
  const std::string file = rig.folder() / "queries.npy";
  formats::MatrixWriter writer =
      Must(formats::MatrixWriter::Open(file, std::vector<std::string>(queries.size()),
                                       std::vector<std::string>(rig.workload().length)));
  for (const Query& query : queries) Must(writer.AddRow(query.values.data));
  Must(writer.Commit());

  const auto run_cli = [&](const std::string& arguments) {
    const std::string command = fmt::format("'{}' --server {} --json {} >/dev/null",
                                            WARPKIN_CLI_PROGRAM, rig.address(), arguments);
    return std::min(Seconds([&] { Shell(command); }), Seconds([&] { Shell(command); }));
  };
  const double start = rig.Report("the command line's status", run_cli("status"));
  rig.Report("1-NN in a batch, command line",
             (run_cli(fmt::format("search {} --query '{}'", Rig::kMain, file)) - start) / count,
             {"C++", batch, 2});

  const std::string result = rig.folder() / "seconds";
  Shell(
      fmt::format("PYTHONPATH='{0}/client/python' /usr/bin/python3 -B "
                  "'{0}/tests/bench/survey/from_python.py' {1} {2} '{3}' >'{4}'",
                  WARPKIN_SOURCE_DIR, rig.address(), Rig::kMain, file, result));
  rig.Report("1-NN in a batch, Python", std::stod(server::ReadFile(result)) / count,
             {"C++", batch, 2});
}

}  // namespace warpkin::survey
