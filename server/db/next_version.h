#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "core/base/scheduler.h"
#include "server/db/version.h"

namespace warpkin::server::db {

// A collection as the mutations of one commit have left it so far. Series that they put wait
// outside the index, so that one build serves them all.
class NextVersion {
 public:
  // `current` is null if there is no such collection. Segments get about `segment_bytes` at most.
  explicit NextVersion(const VersionPtr& current, size_t segment_bytes = SIZE_MAX)
      : segment_bytes_(segment_bytes) {
    if (current) version_ = *current;
  }

  // Null if there is no such collection. Until Index, it lacks the series that wait.
  const Version* version() const { return version_ ? &*version_ : nullptr; }

  // Takes the place of version(). Series that wait go on waiting.
  void Set(Version version) { version_ = std::move(version); }

  // Adds or replaces series. The settings of version() must be settled for them, and its points
  // must count them.
  void PutSeries(std::vector<core::SeriesPtr> series);

  // Null if there is no such series or collection.
  core::SeriesPtr FindSeries(std::string_view id);

  // Brings the series that wait into version(). An error changes nothing.
  absl::Status Index(core::Job& job);

 private:
  void MergePuts();

  size_t segment_bytes_;
  std::optional<Version> version_;
  // The last put stays a list until something follows it, so a lone large write hashes no ids.
  std::vector<core::SeriesPtr> last_put_;
  absl::flat_hash_map<std::string, core::SeriesPtr> earlier_puts_;
};

}  // namespace warpkin::server::db
