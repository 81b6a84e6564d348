#include "core/index/recording_tree.h"

#include <algorithm>
#include <map>
#include <random>
#include <string>

#include "gtest/gtest.h"

namespace warpkin::core {
namespace {

// By number, which is the order of those numbers as ids.
using Plain = std::map<size_t, RecordingPtr>;

RecordingPtr At(const Plain& plain, size_t number) {
  return plain.contains(number) ? plain.at(number) : nullptr;
}

// Asks for runs of neighbours, with repeats and leaps among them.
void ExpectToFindSorted(const RecordingTree& tree, const Plain& plain, size_t end,
                        std::mt19937& random) {
  std::vector<std::string> ids;
  for (size_t number = 0; number < end; number += random() % 4 == 0 ? random() % 40 : 1) {
    ids.push_back(std::to_string(number));
  }
  const auto found = tree.FindSorted(std::vector<std::string_view>(ids.begin(), ids.end()));
  ASSERT_EQ(found.size(), ids.size());
  for (size_t i = 0; i < ids.size(); ++i) ASSERT_EQ(*found[i], At(plain, std::stoul(ids[i])));
}

TEST(RecordingTree, FollowsAMapAndNamesTheDifferences) {
  constexpr size_t kIds = 3'000;
  std::mt19937 random(5);
  std::vector<std::pair<RecordingTree, Plain>> versions(1);
  for (int step = 0; step < 60; ++step) {
    auto [tree, plain] = versions.back();
    std::map<size_t, std::string> ids;
    for (size_t count = random() % (step % 4 == 0 ? 3 * kIds : 9); count > 0; --count) {
      const size_t number = random() % kIds;
      ids[number] = std::to_string(number);
    }
    std::vector<RecordingTree::Edit> edits;
    for (const auto& [number, id] : ids) {
      if (step % 12 == 8 || random() % 5 == 0) {
        plain.erase(number);
        edits.push_back({.id = id});
      } else {
        plain[number] = std::make_shared<Recording>(Metadata{id}, 1, Clock::kNone);
        edits.push_back({plain[number]->metadata().id, plain[number]});
      }
    }
    std::ranges::shuffle(edits, random);
    tree = tree.Edited(std::move(edits));

    ASSERT_TRUE(std::ranges::equal(tree, plain, {}, {}, &Plain::value_type::second));
    const auto& [old_tree, old_plain] = versions[step % 2 == 0 ? step : random() % (step + 1)];
    const std::vector<RecordingDifference> differences = tree.DifferencesFrom(old_tree);
    size_t seen = 0;
    for (size_t number = 0; number < kIds; ++number) {
      const std::string id = std::to_string(number);
      ASSERT_EQ(tree.Find(id), At(plain, number));
      const auto after = plain.upper_bound(number);
      ASSERT_EQ(tree.After(id) == tree.end(), after == plain.end());
      if (after != plain.end()) {
        ASSERT_EQ(*tree.After(id), after->second);
      }
      if (At(old_plain, number) == At(plain, number)) continue;
      ASSERT_EQ(differences.at(seen).before, At(old_plain, number));
      ASSERT_EQ(differences.at(seen++).after, At(plain, number));
    }
    ASSERT_EQ(seen, differences.size());
    ExpectToFindSorted(tree, plain, kIds, random);
    versions.emplace_back(tree, plain);
  }
}

}  // namespace
}  // namespace warpkin::core
