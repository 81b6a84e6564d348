#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/index/settings.h"
#include "server/db/collection_info.h"
#include "server/db/context.h"
#include "server/store/collection_kind.h"

// Changing how a collection prepares and compares what it holds.
namespace warpkin::server::db {

// What is not set stays as it is.
struct SettingsChange {
  core::ComparisonChoice comparison;
  std::optional<core::Normalize> normalize;
  std::optional<core::Lengths> lengths;
  int length = 0;
};

// `settings` with `change` laid over them.
absl::StatusOr<core::Settings> Overlaid(core::Settings settings, CollectionKind kind,
                                        const SettingsChange& change);

// The same for a collection that is to take them. A parameter whose default holds only under z is
// in other units under the rest, so going to z or leaving it forgets its value.
absl::StatusOr<core::Settings> Changed(core::Settings settings, CollectionKind kind,
                                       const SettingsChange& change);

// Makes the change in one commit. Series of native lengths are resampled to the longest, unless the
// change has a length. Reads that have begun go on under the old settings.
absl::StatusOr<CollectionInfo> ChangeSettings(Context& context, const std::string& name,
                                              const SettingsChange& change);

}  // namespace warpkin::server::db
