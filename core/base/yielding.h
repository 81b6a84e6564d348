#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "common/status_macros.h"
#include "core/base/scheduler.h"

// Loops and sorts over whole collections, which poll their job as they go.
namespace warpkin::core {

// Calls step(index) for each index below `count`, on this thread. For steps of a few microseconds
// at most, where a poll for each would show.
template <class Step>
absl::Status ForEachIndex(size_t count, Job& job, const Step& step) {
  constexpr size_t kStepsBetweenPolls = 256;
  for (size_t index = 0; index < count; ++index) {
    step(index);
    if ((index + 1) % kStepsBetweenPolls == 0) WK_RETURN_IF_ERROR(job.Poll());
  }
  return absl::OkStatus();
}

// Like std::sort, with room for half of the items besides. An error leaves the items unspecified.
template <class T, class Less>
absl::Status Sort(std::span<T> items, const Less& less, Job& job) {
  constexpr size_t kSortedAtOnce = 4'096;
  if (items.size() <= kSortedAtOnce) {
    if (!std::ranges::is_sorted(items, less)) std::ranges::sort(items, less);
    return items.size() < kSortedAtOnce / 2 ? absl::OkStatus() : job.Poll();
  }
  const size_t half = items.size() / 2;
  WK_RETURN_IF_ERROR(Sort(items.first(half), less, job));
  WK_RETURN_IF_ERROR(Sort(items.subspan(half), less, job));
  if (!less(items[half], items[half - 1])) return absl::OkStatus();

  const auto first = std::make_move_iterator(items.begin());
  std::vector<T> front(first, first + static_cast<ptrdiff_t>(half));
  size_t in_front = 0;
  size_t in_back = half;
  return ForEachIndex(items.size(), job, [&](size_t place) {
    if (in_front == half) return;  // The rest of the back is in its place.
    if (in_back < items.size() && less(items[in_back], front[in_front])) {
      items[place] = std::move(items[in_back]);
      ++in_back;
    } else {
      items[place] = std::move(front[in_front]);
      ++in_front;
    }
  });
}

}  // namespace warpkin::core
