#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/kernel/paa_bounds.h"

// Lock-step costs of many queries against many rows, as a matrix product of codes.
//
// With cross(x, y) the sum of x·y for squared differences, and of min(x, y) for absolute ones, the
// cost is cross(x, x) + cross(y, y) − 2·cross(x, y). All of it is computed modulo 2³², so the
// result is the exact cost of the codes if that fits, and otherwise less.
namespace warpkin::core {

inline constexpr int kPanelWidth = 32;

// Up to kPanelWidth queries side by side. Borrows its arrays, of which each has room for all lanes.
struct Panel {
  int width;
  const Code* codes;       // [point / 2][lane][point % 2]
  const uint32_t* selves;  // cross(x, x)
  const uint32_t* limits;  // The greatest cost that is within the threshold.
};

// Up to kBlockSize rows, as Coarsen writes them. Borrows its arrays, which have room for all.
struct CoarseRows {
  int count;
  size_t size;  // The codes in a row.
  size_t stride;
  const Code* codes;
  const uint32_t* selves;
};

// Writes the codes without their `shift` lowest bits, and then zeros up to a whole vector. Returns
// cross(x, x) of the result. `codes` needs a vector of readable padding.
uint32_t Coarsen(PairCost pair, std::span<const Code> codes, int shift, Code* out);

// Writes kBlockSize words. That of a row has a bit for each lane whose cost is within its limit.
void PruneByProducts(PairCost pair, const Panel& panel, const CoarseRows& rows, uint32_t* within);

}  // namespace warpkin::core
