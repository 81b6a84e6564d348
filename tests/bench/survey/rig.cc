#include "tests/bench/survey/rig.h"

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "client/base/text.h"
#include "fmt/core.h"

namespace warpkin::survey {
namespace {

template <typename T>
Source<T> CopiesOf(std::span<const T> items) {
  return [items, next = size_t{0}]() mutable -> std::optional<T> {
    if (next == items.size()) return std::nullopt;
    return items[next++];
  };
}

}  // namespace

double Seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Rig::Rig(const Workload& workload, bool full, std::filesystem::path folder,
         std::vector<std::string>& cliffs)
    : workload_(workload), full_(full), folder_(std::move(folder)), cliffs_(cliffs) {
  for (int i = 0; i < workload.count; ++i)
    series_.push_back(MakeSeries(workload.kind, 1, i, workload.length));
  for (int i = 0; i < kQueryCount; ++i) {
    queries_.push_back({.values = MakeSeries(workload.kind, 2, i, workload.length).values});
  }
  std::filesystem::create_directories(folder_);
  Restart();
  import_seconds_ = Import(kMain, series_);
}

Rig::~Rig() {
  server_.reset();
  std::filesystem::remove_all(folder_);
}

std::string Rig::address() const {
  return fmt::format("127.0.0.1:{}", std::stoi(server::ReadFile(folder_ / "port")));
}

std::span<const Series> Rig::Subset(int points) const {
  const int count = (full_ ? 10 : 1) * points / workload_.length;
  return std::span(series_).first(std::clamp(count, 10, workload_.count));
}

void Rig::Restart() {
  client_ = Must(server_.emplace(folder_).Connect()).WithTimeout(std::chrono::hours(1));
  Must(client_->GetStatus());
}

double Rig::Import(const std::string& name, std::span<const Series> series,
                   const Settings& settings) const {
  return Seconds([&] {
    Must(client_->Write(name, CopiesOf(series), {.create = true, .settings = settings}));
  });
}

double Rig::Each(const std::function<void(int count)>& run) const {
  const double enough = full_ ? 0.5 : 0.04;
  for (int count = 2;; count = std::min(4 * count, kQueryCount)) {
    const double seconds = Seconds([&] { run(count); });
    if (seconds >= enough || count == kQueryCount) return seconds / count;
  }
}

double Rig::Search(const std::string& collection, const SearchOptions& options,
                   std::span<const Query> queries) const {
  if (queries.empty()) queries = queries_;
  return Each([&](int count) {
    Must(
        client_->SearchBatch(collection, CopiesOf(queries.first(count)), options, Discard<Answer>));
  });
}

double Rig::Report(const std::string& name, double seconds, const Limit& limit) const {
  std::string line =
      fmt::format("{:20} {:46} {:>9}", workload_.Name(), name, FormatSeconds(seconds));
  if (limit.factor > 0) line += fmt::format("  {:7.3g} × {}", seconds / limit.seconds, limit.what);
  if (limit.factor > 0 && seconds > limit.factor * limit.seconds) {
    line += fmt::format("  CLIFF (over {})", limit.factor);
    cliffs_.push_back(line);
  }
  fmt::print("{}\n", line);
  std::fflush(stdout);
  return seconds;
}

}  // namespace warpkin::survey
