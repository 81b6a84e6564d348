#pragma once

// Labels and tags that have changed since their series or recording was written. SQLite rewrites
// a row whole, so those of series go into a table of their own, which overrides the series' rows.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/store/sqlite/connection.h"
#include "server/store/sqlite/format.h"

namespace warpkin::server {

absl::Status RelabelSeries(Connection& connection, const CollectionRow& collection,
                           std::span<const core::Metadata> entries);
absl::Status RelabelRecordings(Connection& connection, const CollectionRow& collection,
                               std::span<const core::Metadata> entries);

// For `count` series that are replaced or deleted.
absl::Status ForgetRelabels(Connection& connection, const CollectionRow& collection, size_t count,
                            absl::FunctionRef<std::string_view(size_t)> id_at);

// By id. Describes each damaged row in `damaged`.
absl::StatusOr<absl::flat_hash_map<std::string, core::Metadata>> ReadRelabels(
    Connection& connection, const CollectionRow& collection, std::vector<std::string>& damaged);

}  // namespace warpkin::server
