#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/db/shard.h"
#include "server/db/view.h"

// Reading recordings, and finding patterns in them.
namespace warpkin::server::db {

// Hands `take` the points of `range` in order, with about `bytes_at_once` of values and times each
// time. An empty range is handed over too.
absl::Status ReadRecording(const View& view, const RecordingRange& range, size_t bytes_at_once,
                           absl::FunctionRef<absl::Status(const ItemInfo&, const Points&)> take);

// A range of a stored recording as a pattern. It borrows `id`. `subject` starts any message.
absl::StatusOr<Pattern> StoredPattern(const View& view, std::string_view id, int64_t start,
                                      int64_t length, std::string_view subject);

// The same for the points that a range with times comes to. A `length` counts from the first of
// them, and the recording must have as many.
absl::StatusOr<Pattern> TimedPattern(const View& view, const RecordingRange& range,
                                     std::string_view subject);

// Patterns that are made only when their turn comes, since a stored range takes a copy.
struct PatternBatch {
  // Unchecked: they only bound the memory.
  std::span<const int64_t> lengths;
  // Makes the pattern with this index.
  absl::FunctionRef<absl::StatusOr<Pattern>(size_t)> make;
};

// Hands `take` each pattern in turn, with its matches.
absl::Status Find(const View& view, const PatternBatch& batch, const core::SearchOptions& options,
                  const core::FindOptions& find_options,
                  absl::FunctionRef<absl::Status(const Pattern&, const Matches&)> take);

// The id of the pattern's recording, or else of the collection's only one.
absl::StatusOr<std::string> DefaultRecording(const View& view, const Pattern& pattern);

// Hands `take` the distance profile of a range in order. An empty one is handed over too.
absl::Status DistanceProfile(const View& view, std::string_view id, core::SearchRange range,
                             const Pattern& pattern, const core::Comparison& comparison,
                             Sink<const ProfilePart&> take);

}  // namespace warpkin::server::db
