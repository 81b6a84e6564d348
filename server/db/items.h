#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/db/view.h"

// Getting, listing and deleting a collection's items, which are its series or its recordings.
namespace warpkin::server::db {

// NOT_FOUND for an unknown id.
absl::StatusOr<Query> StoredQuery(const View& view, std::string_view id);

absl::StatusOr<std::vector<core::SeriesPtr>> GetSeries(const View& view,
                                                       const Selection& selection);

// The same, handed to `take` in order and in parts, so that they need not all fit this node.
absl::Status StreamSeries(const View& view, const Selection& selection,
                          Sink<std::span<const core::SeriesPtr>> take);

// Up to `limit` matching items whose ids follow `after`, in id order. "" starts at the first.
absl::StatusOr<std::vector<ItemInfo>> ListItems(const View& view, const core::Filter& filter,
                                                std::string_view after, size_t limit);

// Deletes all of the selection or nothing, and returns how many items that was.
absl::StatusOr<size_t> DeleteItems(Context& context, const std::string& name,
                                   const Selection& selection);

}  // namespace warpkin::server::db
