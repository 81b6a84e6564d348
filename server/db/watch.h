#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/stopwatch.h"
#include "core/subsequence/watcher.h"
#include "server/db/track_table.h"
#include "server/db/view.h"
#include "server/db/watches.h"

namespace warpkin::server::db {

inline constexpr int kMaxWatchPatterns = 10'000;
inline constexpr size_t kMaxWatchValues = 1'000'000;  // Of all patterns together.

struct WatchSpec {
  struct Pattern : core::WatchPattern {
    // Set if the collection has yet to name its channels, and so to settle their order.
    core::ChannelNames channel_names;
  };

  std::string collection;
  std::vector<Pattern> patterns;  // At least one.
  core::SearchOptions options;
  core::Spacing spacing;
  core::Normalize normalize = core::Normalize::kZ;
  bool from_start = false;
  bool skip_expired = false;
};

// A match's place among those of its recording, which come in this order whatever the appends were.
struct Mark {
  int64_t incarnation = 0;
  int64_t due = 0;
  int pattern = 0;

  auto operator<=>(const Mark&) const = default;
};

// What a consumer keeps, by id. A track may be older than the last match that it took. The watch
// then finds the matches since the track again, and passes over those up to the mark.
struct WatchCursor {
  absl::flat_hash_map<std::string, SavedTrack> tracks;
  absl::flat_hash_map<std::string, Mark> marks;
};

struct WatchNews {
  struct Recording : WatchReports::OfLeg {
    std::string id;
    int64_t incarnation = 0;
  };

  std::vector<SkippedStarts> skipped;
  std::vector<Recording> matched;
  std::vector<std::string> deleted;

  bool empty() const { return skipped.empty() && matched.empty() && deleted.empty(); }
};

// One consumer's watch of a collection. It holds no version between steps, so a consumer that falls
// behind costs only its tracks. One thread uses it at a time.
class Watch {
 public:
  // Borrows the view's context. `wake` asks for another Step, and must return at once.
  static absl::StatusOr<std::unique_ptr<Watch>> Open(const View& view, WatchSpec spec,
                                                     std::optional<WatchCursor> cursor,
                                                     std::function<void()> wake);

  // Goes over a bounded number of new points, and calls `wake` if more are left. The watch must not
  // be used after an error.
  absl::StatusOr<WatchNews> Step();

  // Hands `take` tracks that the consumer lacks, until it returns false. They are safe to keep once
  // all news so far has been taken. Unless `urgent`, only kTracksASecond are handed out, and `wake`
  // is called when there may be more.
  void TakeTracks(bool urgent, absl::FunctionRef<bool(const std::string&, const SavedTrack&)> take);

  const core::Watcher& watcher() const { return *watcher_; }
  Mark MarkOf(int64_t incarnation, const core::WatchMatch& match) const;

  static constexpr double kTracksASecond = 10'000;

 private:
  Watch(const View& view, WatchSpec spec, std::function<void()> wake);

  absl::Status PreparePatterns(const core::Settings& settings);
  absl::Status CatchUp(const View& view, TrackTable::Origin origin);
  absl::Status Advance(const View& view);
  absl::Status CountMemory();

  Context& context_;
  const WatchSpec spec_;
  const int64_t incarnation_;  // The collection's.
  const std::function<void()> wake_;
  Watches::Member member_;
  MemoryBudget::Share share_;
  size_t shared_bytes_ = 0;

  std::optional<core::Watcher> watcher_;
  core::Settings settings_;  // Those that `watcher_` was made for.
  TrackTable tracks_;
  int64_t step_points_;  // The most that the next step goes over.
  absl::flat_hash_map<std::string, Mark> marks_;
  int64_t sequence_ = -1;  // The last commit that `tracks_` knows of.
  WatchNews news_;

  double allowance_ = kTracksASecond;
  Stopwatch since_allowance_;
};

}  // namespace warpkin::server::db
