#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tests/bench/must.h"
#include "tests/bench/survey/workload.h"
#include "tests/server/store/server_process.h"
#include "warpkin/client.h"

namespace warpkin::survey {

using bench::Must;

template <typename T>
absl::Status Discard(const T& /*item*/) {
  return absl::OkStatus();
}

double Seconds(const std::function<void()>& work);

// What a case is compared with, and how many times as long it may take before it counts as a cliff.
struct Limit {
  std::string what;
  double seconds = 0;
  double factor = 0;
};

// A fresh server that holds one workload as the collection kMain, and the means to time cases on
// it.
class Rig {
 public:
  static constexpr const char* kMain = "main";
  static constexpr int kQueryCount = 1024;

  // `folder` is created, and removed at the end. Cliffs are added to `cliffs`.
  Rig(const Workload& workload, bool full, std::filesystem::path folder,
      std::vector<std::string>& cliffs);
  ~Rig();

  const Workload& workload() const { return workload_; }
  const std::filesystem::path& folder() const { return folder_; }
  const Client& client() const { return *client_; }
  std::string address() const;
  double import_seconds() const { return import_seconds_; }
  std::span<const Query> queries() const { return queries_; }

  // The workload's first series, as many as hold `points`, or ten times as many in a full run.
  std::span<const Series> Subset(int points) const;

  // Kills the server and starts it again.
  void Restart();

  // Makes a collection, and returns the seconds that it took.
  double Import(const std::string& name, std::span<const Series> series,
                const Settings& settings = {}) const;

  // Seconds an operation, from a run of `run(count)` that is long enough to time.
  double Each(const std::function<void(int count)>& run) const;

  // Seconds a query in a batch. Default: the workload's queries.
  double Search(const std::string& collection, const SearchOptions& options = {},
                std::span<const Query> queries = {}) const;

  // Prints a case, and returns `seconds`.
  double Report(const std::string& name, double seconds, const Limit& limit = {}) const;

 private:
  Workload workload_;
  bool full_;
  std::filesystem::path folder_;
  std::vector<std::string>& cliffs_;
  std::vector<Series> series_;
  std::vector<Query> queries_;
  std::optional<server::ServerProcess> server_;
  std::optional<Client> client_;
  double import_seconds_ = 0;
};

}  // namespace warpkin::survey
