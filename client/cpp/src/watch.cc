// Watching recordings: keeping the cursor, and reconnecting.
#include "warpkin/watch.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "client/cpp/src/connection.h"
#include "client/cpp/src/convert.h"
#include "client/cpp/src/convert_recordings.h"
#include "common/status_macros.h"
#include "proto/transport.h"

namespace warpkin {

struct WatchCursor::State {
  std::mutex mutex;  // Guards the other two.
  v1::WatchCursor wire;
  uint64_t changes = 0;
};

namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

constexpr milliseconds kFirstPause{50};
constexpr milliseconds kLongestPause{1'000};

template <class Item>
absl::Status Tell(const Sink<Item>& sink, const Item& item) {
  return sink ? sink(item) : absl::OkStatus();
}

// Whether the server or the way to it went, as opposed to a refusal. gRPC gives UNKNOWN for some
// streams that are cut.
bool IsOutage(const absl::Status& status) {
  return status.ok() || absl::IsUnavailable(status) || absl::IsCancelled(status) ||
         absl::IsUnknown(status);
}

// Whether the server lacks memory or a place for now. It never takes a request that is too large.
bool IsShortage(const absl::Status& status, const v1::WatchRequest& request) {
  return absl::IsResourceExhausted(status) && request.ByteSizeLong() <= transport::kMaxRequestBytes;
}

void Pause(milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
}

v1::WatchRequest WatchRequest(std::string_view collection, const std::vector<Pattern>& patterns,
                              const WatchOptions& options) {
  auto request = RequestFor<v1::WatchRequest>(collection);
  for (const Pattern& pattern : patterns) EncodePattern(pattern, *request.add_patterns());
  if (options.max_distance) request.set_max_distance(*options.max_distance);
  request.set_spacing(options.spacing);
  Encode(options.comparison, *request.mutable_comparison());
  EncodeFilter(options.filter, request);
  request.set_from_start(options.from_start);
  request.set_skip_expired(options.skip_expired);
  request.set_pruning(EncodeEnum(options.pruning));
  return request;
}

// One connection's part of a watch.
class Attempt {
 public:
  Attempt(WatchCursor::State& cursor, const WatchSinks& sinks, const std::stop_token& stop)
      : cursor_(cursor), sinks_(sinks), stop_(stop) {}

  absl::Status Run(const Connection& connection, v1::WatchRequest& request) {
    {
      const std::lock_guard lock(cursor_.mutex);
      if (cursor_.wire.header().empty()) cursor_.wire.Clear();
      *request.mutable_cursor() = cursor_.wire;
    }
    const auto take = [this](const v1::WatchResponse& response) {
      sink_status_ = Take(response);
      return sink_status_;
    };
    return connection.Download(&Connection::Stub::Watch, request, take, Connection::Pace::kEndless,
                               stop_);
  }

  bool begun() const { return begun_; }
  const absl::Status& sink_status() const { return sink_status_; }

 private:
  absl::Status Take(const v1::WatchResponse& response) {
    for (const v1::SkippedStretches& wire : response.skipped()) {
      WK_RETURN_IF_ERROR(Tell(sinks_.skipped, {wire.id(), wire.start(), wire.end()}));
    }
    for (const v1::WatchMatch& wire : response.matches()) {
      if (stop_.stop_requested()) break;
      WK_RETURN_IF_ERROR(
          Tell(sinks_.match, {Decode(wire.match()), static_cast<size_t>(wire.pattern())}));
      const std::lock_guard lock(cursor_.mutex);
      (*cursor_.wire.mutable_marks())[wire.match().id()] = wire.mark();
      ++cursor_.changes;
    }
    // The tracks lie beyond the matches, so they wait for every one.
    if (stop_.stop_requested()) return absl::OkStatus();
    Merge(response);
    if (!response.has_settings()) return absl::OkStatus();
    begun_ = true;
    return Tell(sinks_.begun, Decode(response.settings()));
  }

  void Merge(const v1::WatchResponse& response) {
    const std::lock_guard lock(cursor_.mutex);
    for (const std::string& id : response.deleted()) {
      cursor_.wire.mutable_tracks()->erase(id);
      cursor_.wire.mutable_marks()->erase(id);
    }
    cursor_.wire.MergeFrom(response.cursor());
    if (!cursor_.wire.header().empty()) ++cursor_.changes;
  }

  WatchCursor::State& cursor_;
  const WatchSinks& sinks_;
  const std::stop_token& stop_;
  bool begun_ = false;
  absl::Status sink_status_;
};

}  // namespace

WatchCursor::WatchCursor() : state_(std::make_unique<State>()) {}
WatchCursor::WatchCursor(WatchCursor&&) noexcept = default;
WatchCursor& WatchCursor::operator=(WatchCursor&&) noexcept = default;
WatchCursor::~WatchCursor() = default;

absl::StatusOr<WatchCursor> WatchCursor::Parse(std::string_view bytes) {
  WatchCursor cursor;
  v1::WatchCursor& wire = cursor.state_->wire;
  // The header comes last, so a cursor that was cut short lacks it.
  if (bytes.empty() || (wire.ParseFromString(std::string(bytes)) && !wire.header().empty())) {
    return cursor;
  }
  return absl::InvalidArgumentError("it is not a watch's cursor, or was cut short");
}

std::string WatchCursor::Serialize() const {
  const std::lock_guard lock(state_->mutex);
  return state_->wire.header().empty() ? "" : state_->wire.SerializeAsString();
}

uint64_t WatchCursor::changes() const {
  const std::lock_guard lock(state_->mutex);
  return state_->changes;
}

absl::Status Client::Watch(std::string_view collection, const std::vector<Pattern>& patterns,
                           const WatchOptions& options, WatchCursor& cursor,
                           const WatchSinks& sinks, const std::stop_token& stop) const {
  v1::WatchRequest request = WatchRequest(collection, patterns, options);
  const steady_clock::time_point started = steady_clock::now();
  Connection connection = *connection_;
  bool has_begun = false;
  milliseconds pause = kFirstPause;
  while (!stop.stop_requested()) {
    if (const std::optional<milliseconds> timeout = connection_->timeout()) {
      const auto spent = std::chrono::duration_cast<milliseconds>(steady_clock::now() - started);
      if (spent >= *timeout) return absl::DeadlineExceededError("the watch's time is up");
      connection = connection.WithTimeout(*timeout - spent);
    }
    Attempt attempt(cursor.state(), sinks, stop);
    absl::Status status = attempt.Run(connection, request);
    WK_RETURN_IF_ERROR(attempt.sink_status());
    if (stop.stop_requested()) break;
    has_begun |= attempt.begun();
    const bool shortage = IsShortage(status, request);
    const bool may_pass = shortage || IsOutage(status);
    if (!has_begun || !may_pass) return status.ok() ? MalformedReply() : status;
    if (attempt.begun()) WK_RETURN_IF_ERROR(Tell(sinks.lost, status));
    pause = attempt.begun() ? kFirstPause : std::min(2 * pause, kLongestPause);
    Pause(shortage ? kLongestPause : pause, stop);
  }
  return absl::OkStatus();
}

}  // namespace warpkin
