#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <variant>

#include "absl/status/statusor.h"
#include "core/index/recording_set.h"
#include "core/index/snapshot.h"
#include "server/db/types.h"
#include "server/store/store.h"

namespace warpkin::server {
struct Changes;
struct CollectionHead;
}  // namespace warpkin::server

namespace warpkin::server::db {

// What a collection holds at one moment. Immutable once published.
struct Version {
  static Version Empty(CollectionKind kind, const core::Settings& settings);

  // The head's kind, settings and number, without content.
  static Version Hollow(const CollectionHead& head);

  // Indexes what the store holds, in segments of about `segment_bytes` at most.
  static absl::StatusOr<Version> Index(StoredCollection stored, core::Job& job,
                                       size_t segment_bytes = SIZE_MAX);

  CollectionKind kind() const;
  const core::Settings& settings() const;
  size_t size() const;
  size_t MemoryBytes() const;

  // The same content with `names` for its channels, unless they are empty or it has names already.
  // INVALID_ARGUMENT if it has another number of channels.
  absl::StatusOr<Version> WithChannelNames(const core::ChannelNames& names) const;

  // The same content under other settings. If the index must be built anew, its segments get about
  // `segment_bytes` at most.
  absl::StatusOr<Version> WithSettings(const core::Settings& settings, size_t segment_bytes,
                                       core::Job& job) const;

  // The content without the series or recordings of `ids`, whose lengths sum to `their_points`.
  absl::StatusOr<Version> Without(std::span<const std::string> ids, int64_t their_points,
                                  core::Job& job) const;

  // The version that `changes` lead to, in segments of about `segment_bytes` at most.
  absl::StatusOr<Version> With(Changes changes, size_t segment_bytes, core::Job& job) const;

  // Each needs its kind.
  const core::Snapshot& series() const { return std::get<core::Snapshot>(content); }
  const core::RecordingSet& recordings() const { return std::get<core::RecordingSet>(content); }

  std::variant<core::Snapshot, core::RecordingSet> content;
  int64_t points = 0;    // The lengths as written, summed, without expired points.
  int64_t sequence = 0;  // It holds the collection's commits up to this number, and no later one.
};

using VersionPtr = std::shared_ptr<const Version>;

}  // namespace warpkin::server::db
