// The registry of measures. It is included inside a namespace that has Plus and Least for the type
// V: once for plain numbers and once for each kind of vector. The includer brings <cmath>, <tuple>,
// <algorithm>, <array> and core/measure/traits.h.

// clang-format off
#include "core/measure/rules/dtw.inc"
#include "core/measure/rules/euclidean.inc"
#include "core/measure/rules/manhattan.inc"
#include "core/measure/rules/erp.inc"
#include "core/measure/rules/edr.inc"
#include "core/measure/rules/lcss.inc"
#include "core/measure/rules/adtw.inc"
#include "core/measure/rules/msm.inc"
#include "core/measure/rules/twe.inc"
// clang-format on

// The first is the default.
using Rules = std::tuple<Dtw, Euclidean, Manhattan, Erp, Edr, Lcss, Adtw, Msm, Twe>;

// Returns visit(rule) for the rule at `index`.
template <size_t kFrom = 0, class Visit>
auto WithRule(int index, Visit visit) {
  if constexpr (kFrom + 1 < std::tuple_size_v<Rules>) {
    if (index != kFrom) return WithRule<kFrom + 1>(index, visit);
  }
  return visit(std::tuple_element_t<kFrom, Rules>());
}
