#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "server/api/subscription.h"
#include "server/api/watch_cursor.h"
#include "server/db/watch.h"
#include "warpkin/v1/watch.pb.h"

namespace warpkin::server {

// Cuts what a watch finds into replies. It takes the next step only when the last one's news has
// been sent, so a slow consumer holds back its own watch and no more.
class WatchStream final : public Subscription<v1::WatchResponse> {
 public:
  // `opening` is the reply that says that the watch has begun. Tracks that the consumer lacks go
  // before it.
  WatchStream(std::unique_ptr<db::Watch> watch, CursorCodec codec, v1::WatchResponse opening);

  absl::StatusOr<bool> Next(v1::WatchResponse& response) override;

 private:
  // Each returns the bytes that it has added, about kReplyChunkBytes at most.
  size_t AddNews(v1::WatchResponse& response);
  size_t AddTracks(bool urgent, v1::WatchResponse& response);
  void AddMatch(const db::WatchNews::Recording& recording, const core::WatchMatch& match,
                v1::WatchResponse& response) const;

  const std::unique_ptr<db::Watch> watch_;
  const CursorCodec codec_;
  std::optional<v1::WatchResponse> opening_;
  db::WatchNews news_;  // What is left to send, each list from its back.
};

}  // namespace warpkin::server
