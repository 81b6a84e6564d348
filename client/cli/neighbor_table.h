#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/queries.h"
#include "warpkin/client.h"

namespace warpkin::cli {

// An answer that waits to be shown to a person.
struct SearchResult {
  NamedQuery named;
  std::string shape;  // Empty for a stored query.
  std::vector<Neighbor> neighbors;
};

// Each query over its neighbours, with the sparklines of the stored series, which it fetches.
absl::StatusOr<std::string> RenderNeighbors(const Client& client, const std::string& collection,
                                            std::span<const SearchResult> answers, bool snn);

}  // namespace warpkin::cli
