#pragma once

#include <cstdint>

#include "server/store/sqlite/folder.h"

namespace warpkin::server {

// Disk space that is kept for deleting, which needs some before it frees any. While the store is
// open, the space is a file of its own. In between, it is set aside past the end of the store's
// file, so that a clean stop leaves one file. Errors are ignored: the reserve is then smaller.
class Reserve {
 public:
  static constexpr int64_t kLeastBytes = int64_t{2} << 20;

  // Borrows `folder`.
  explicit Reserve(const Folder& folder) : folder_(folder) {}

  // Takes what a store of the present size needs, or as much of it as is free.
  void Fill();
  void Release();

  // Each needs the store's file to be closed.
  static void PutAway(const Folder& folder);
  static void ReleaseAll(const Folder& folder);

 private:
  const Folder& folder_;
  int64_t bytes_ = 0;
};

}  // namespace warpkin::server
