#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

// Random choices that depend on the seed alone. Those of <random> and <algorithm> also depend on
// the standard library.
namespace warpkin::core {

// `size` of the items, or all if there are no more, in their order. It is selection sampling.
template <class T>
std::vector<T> Draw(const std::vector<T>& from, size_t size, uint64_t seed) {
  if (size >= from.size()) return from;
  std::mt19937_64 random(seed);
  std::vector<T> drawn;
  for (size_t i = 0; drawn.size() < size; ++i) {
    if (random() % (from.size() - i) < size - drawn.size()) drawn.push_back(from[i]);
  }
  return drawn;
}

// The items in a random order, which depends on their number alone.
template <class T>
std::vector<T> InRandomOrder(std::vector<T> items) {
  std::mt19937_64 random(items.size());
  for (size_t left = items.size(); left > 1; --left) {
    std::swap(items[left - 1], items[random() % left]);
  }
  return items;
}

// Uniform in [0, 1).
inline double DrawFraction(std::mt19937_64& random) {
  return static_cast<double>(random() >> 11U) * 0x1p-53;
}

}  // namespace warpkin::core
