#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "client/report/figure.h"
#include "warpkin/client.h"

// Pictures of motifs and anomalies. Subsequences are marked in their recordings. The first few
// items are shown close up, each under the one that it was compared with.
namespace warpkin::report {

absl::StatusOr<Figure> DrawMotifs(const Client& client, std::string_view collection,
                                  const Motifs& found);

// The neighbours lie in `reference_collection`, unless that is empty.
absl::StatusOr<Figure> DrawAnomalies(const Client& client, std::string_view collection,
                                     const Anomalies& found,
                                     std::string_view reference_collection = "");

}  // namespace warpkin::report
