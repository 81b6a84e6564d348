// Many clients search and write at once. WARPKIN_SOAK_STEPS lengthens the run.
#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <map>
#include <random>
#include <span>
#include <thread>

#include "tests/server/fixture.h"

namespace warpkin {
namespace {

constexpr int kClients = 64;
constexpr int kSlots = 40;  // Ids that each client writes, replaces and deletes.
constexpr int kLength = 64;
constexpr int kNeighbors = 3;

double Euclidean(const std::vector<double>& a, const std::vector<double>& b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return std::sqrt(sum);
}

// All clients share one collection. Each alone writes the series with its label, so it knows the
// right answer to a search among them. DTW at radius 0 is the Euclidean distance.
class Tenant {
 public:
  Tenant(Client client, int number)
      : client_(std::move(client)), label_(std::to_string(number)), random_(number) {}

  // Fills as many slots as the steps leave filled in the long run.
  void Fill() {
    std::vector<Series> series;
    for (int slot = 0; slot < kSlots * 2 / 3; ++slot) {
      const std::vector<double> values = Walk(kLength, random_());
      model_[IdOf(slot)] = values;
      series.push_back(Make(IdOf(slot), values, label_));
    }
    ASSERT_OK(client_.Write("c", std::move(series)));
  }

  void Step() {
    const std::string id = IdOf(random_() % kSlots);
    const std::vector<double> values = Walk(kLength, random_());
    switch (random_() % 8) {
      case 0:
      case 1:
        ASSERT_OK(client_.Write("c", {Make(id, values, label_)}, {.replace = true}));
        model_[id] = values;
        return SearchAll(id);
      case 2:
        ASSERT_EQ(client_.Delete("c", {id}, true).value(), model_.erase(id));
        return;
      case 3:
        ASSERT_OK(client_.SearchBatch("c", SourceOf(std::vector(4, Of(values))), Own(),
                                      [&](const Answer& answer) {
                                        Check(values, answer);
                                        return absl::OkStatus();
                                      }));
        return;
      default:
        return Check(values, client_.Search("c", Of(values), Own()).value());
    }
  }

  size_t size() const { return model_.size(); }

 private:
  std::string IdOf(size_t slot) const { return label_ + ":" + std::to_string(slot); }

  SearchOptions Own() const { return {.k = kNeighbors, .filter = {Filter::LabelIn{{label_}}}}; }

  void SearchAll(const std::string& id) {
    const Answer answer = client_.Search("c", Of(model_[id])).value();
    ASSERT_EQ(answer.neighbors.at(0).id, id);
  }

  void Check(const std::vector<double>& query, const Answer& answer) const {
    std::vector<std::pair<double, std::string>> right;
    for (const auto& [id, values] : model_) right.emplace_back(Euclidean(query, values), id);
    std::ranges::sort(right);
    ASSERT_EQ(answer.neighbors.size(), std::min<size_t>(kNeighbors, right.size()));
    for (size_t i = 0; i < answer.neighbors.size(); ++i) {
      ASSERT_EQ(answer.neighbors[i].id, right[i].second);
      ASSERT_NEAR(answer.neighbors[i].distance, right[i].first, 1e-9 * right[i].first);
    }
  }

  const Client client_;
  const std::string label_;
  std::mt19937_64 random_;
  std::map<std::string, std::vector<double>> model_;
};

// AddressSanitizer has its own allocator, which holds freed memory back.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kSanitized = true;
#else
constexpr bool kSanitized = false;
#endif

int64_t ResidentKibibytes() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE) >> 10;
}

// Unlike resident memory, this shows a leak while the allocator still has free pages to fill.
int64_t AllocatedKibibytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>((heap.uordblks + heap.hblkhd) >> 10);
}

// All tenants take `steps` steps each, at once.
void RunRound(std::vector<Tenant>& tenants, int steps) {
  std::vector<std::jthread> threads;
  for (Tenant& tenant : tenants) {
    threads.emplace_back([&tenant, steps] {
      for (int i = 0; i < steps && !testing::Test::HasFailure(); ++i) tenant.Step();
    });
  }
}

using SoakTest = ServerTest;

TEST_F(SoakTest, ManyClientsGetRightAnswersInLevelMemory) {
  constexpr int kRounds = 10;
  const int steps = server::Setting("WARPKIN_SOAK_STEPS", 12'800);
  Store(Walks(5'000, kLength));
  std::vector<Tenant> tenants;
  for (int i = 0; i < kClients; ++i) tenants.emplace_back(Connect(), i).Fill();
  std::vector<int64_t> allocated;
  std::vector<int64_t> resident;
  for (int round = 0; round < kRounds; ++round) {
    RunRound(tenants, steps / kRounds / kClients);
    allocated.push_back(AllocatedKibibytes());
    resident.push_back(ResidentKibibytes());
  }
  std::cout << "allocated KiB: " << testing::PrintToString(allocated)
            << "\nresident KiB: " << testing::PrintToString(resident) << "\n";
  // Allocated memory rises and falls, as deleted series wait for their segments to be merged.
  const int64_t early_peak = std::ranges::max(std::span(allocated).first(kRounds / 2));
  if (!kSanitized) {
    EXPECT_LE(allocated.back(), early_peak * 11 / 10);
    EXPECT_LE(resident.back(), resident[kRounds / 2] * 11 / 10);
  }

  size_t kept = 0;
  for (const Tenant& tenant : tenants) kept += tenant.size();
  tenants.clear();
  Restart();
  EXPECT_EQ(client().GetCollection("c")->series_count, 5'000 + kept);
}

}  // namespace
}  // namespace warpkin
