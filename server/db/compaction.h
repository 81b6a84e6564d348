#pragma once

#include "absl/status/status.h"
#include "core/base/scheduler.h"

// A deleted or replaced series stays in its segment until the segment is rebuilt. Compaction does
// that, one segment at a time, while reads and writes go on. Call these outside a compute slot and
// outside any edit.
namespace warpkin::server::db {

class Catalog;

// Rebuilds each segment of which a tenth is dead, and more if the budget is nearly full. Then
// merges some of those that many small writes have left, so that they are clustered together.
absl::Status Compact(Catalog& catalog, const core::Interruption& interruption);

// The budget grants a write the room of dead series. This frees that room if it is now needed, and
// otherwise returns at once. Call it between the batches of a write.
absl::Status ReclaimGrantedRoom(Catalog& catalog, const core::Interruption& interruption);

}  // namespace warpkin::server::db
