#include "core/kernel/lanes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include "common/status_macros.h"
#include "core/measure/traits.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernel/lanes.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"
HWY_BEFORE_NAMESPACE();
namespace warpkin::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int64_t kCellsBetweenPolls = 1 << 17;  // Vectors of them.

// clang-format off
#include "core/kernel/cell_costs.inc"
#include "core/kernel/transpose.inc"
#include "core/kernel/lane_cells.inc"
#include "core/kernel/lane_matrix.inc"
#include "core/kernel/pair_matrix.inc"
// clang-format on

template <class T>
absl::Status Run(const LaneQuery<T>& query, std::span<Lane<T>> lanes, AlignedArray<T>& scratch,
                 uint64_t& cells, Job& job) {
  return WithRule(query.measure.index(), [&]<class Rule>(Rule) HWY_ATTR {
    return query.channels == 1 ? LaneMatrix<Rule, T, true>(query, lanes, scratch).Run(cells, job)
                               : LaneMatrix<Rule, T, false>(query, lanes, scratch).Run(cells, job);
  });
}

absl::Status Pair(const LaneQuery<double>& query, Lane<double>& lane, AlignedArray<double>& scratch,
                  Job& job) {
  return WithRule(query.measure.index(), [&]<class Rule>(Rule) HWY_ATTR {
    return query.channels == 1 ? PairMatrix<Rule, true>(query, lane, scratch).Run(lane.cost, job)
                               : PairMatrix<Rule, false>(query, lane, scratch).Run(lane.cost, job);
  });
}

// Highway dispatches plain functions only, so this one hands out the template's instances.
auto Runs() { return std::tuple(&Run<Code>, &Run<double>); }

size_t VectorBytes() { return hn::Lanes(hn::ScalableTag<uint8_t>()); }
const char* TargetName() { return hwy::TargetName(HWY_TARGET); }

}  // namespace warpkin::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpkin::core {

HWY_EXPORT(Runs);
HWY_EXPORT(Pair);
HWY_EXPORT(VectorBytes);
HWY_EXPORT(TargetName);

template <class T>
int LaneCount() {
  return static_cast<int>(HWY_DYNAMIC_DISPATCH(VectorBytes)() / sizeof(T));
}

template <class T>
absl::Status RunLanes(const LaneQuery<T>& query, std::span<Lane<T>> lanes, AlignedArray<T>& scratch,
                      uint64_t& cells, Job& job) {
  const auto instances = HWY_DYNAMIC_DISPATCH(Runs)();
  const auto run = std::get<decltype(&RunLanes<T>)>(instances);
  return run(query, lanes, scratch, cells, job);
}

absl::Status RunPair(const LaneQuery<double>& query, Lane<double>& lane,
                     AlignedArray<double>& scratch, uint64_t& cells, Job& job) {
  cells += lane.band.Cells(lane.length, query.length);
  return HWY_DYNAMIC_DISPATCH(Pair)(query, lane, scratch, job);
}

const char* VectorTarget() { return HWY_DYNAMIC_DISPATCH(TargetName)(); }

template int LaneCount<Code>();
template int LaneCount<double>();
template absl::Status RunLanes(const LaneQuery<Code>&, std::span<Lane<Code>>, AlignedArray<Code>&,
                               uint64_t&, Job&);
template absl::Status RunLanes(const LaneQuery<double>&, std::span<Lane<double>>,
                               AlignedArray<double>&, uint64_t&, Job&);

}  // namespace warpkin::core
#endif
