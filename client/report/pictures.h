#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "warpkin/client.h"

// Pictures of answers, each the text of an SVG file. They fetch the series that they draw.
namespace warpkin::report {

// A query over its nearest neighbours and inside its envelope, as the collection compares them.
// `name` is what to call the query.
absl::StatusOr<std::string> DrawNeighbors(const Client& client, std::string_view collection,
                                          const Query& query, std::string_view name,
                                          const Answer& answer);

// Two series with their paired points joined, and the path inside the window. `pair` must have been
// asked for with its path.
absl::StatusOr<std::string> DrawAlignment(const Client& client, std::string_view collection,
                                          const Query& a, const Query& b, const PairDistance& pair);

// The matches marked in their recordings, and the best of them close up under the pattern.
absl::StatusOr<std::string> DrawMatches(const Client& client, std::string_view collection,
                                        const Pattern& pattern, const Matches& found);

}  // namespace warpkin::report
