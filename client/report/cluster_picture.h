#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/report/figure.h"
#include "warpkin/client.h"

namespace warpkin::report {

// Such as "3 clusters of 90 series, by shared nearest neighbours with s 14".
std::string DescribeClusters(const Clustering& clustering);

// A panel for each of the largest clusters, with its average over its representative and a few
// members, which it fetches. The last figure is the evidence for their number, if there is any.
absl::StatusOr<std::vector<Figure>> ClusterFigures(const Client& client,
                                                   std::string_view collection,
                                                   const Clustering& clustering);

// Those under a heading, as the text of an SVG file.
absl::StatusOr<std::string> DrawClusters(const Client& client, std::string_view collection,
                                         const Clustering& clustering);

}  // namespace warpkin::report
