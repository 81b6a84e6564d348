#pragma once

#include <cstddef>
#include <cstdint>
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

// Patterns that are made only when their turn comes, since a stored range takes a copy.
struct PatternBatch {
  // Unchecked: they only bound the memory.
  std::span<const int64_t> lengths;
  // Makes the pattern with this index.
  absl::FunctionRef<absl::StatusOr<Pattern>(size_t)> make;
};

// Hands `take` the matches of each pattern in turn.
absl::Status Find(const View& view, const PatternBatch& batch, const core::SearchOptions& options,
                  const core::TimeRange& times, Sink<const Matches&> take);

}  // namespace warpkin::server::db
