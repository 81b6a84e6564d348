#pragma once

#include <memory>

struct sqlite3_file;  // NOLINT(readability-identifier-naming): SQLite's own name.

namespace warpkin::server {

// SQLite zeroes a row that it deletes, but not the copy that it may leave in the unused middle of a
// page when it moves the row. This makes `file`, a store's main file, zero that part of every page
// that it writes. Keep the result until the file is closed.
std::shared_ptr<void> ScrubPagesOf(sqlite3_file& file);

}  // namespace warpkin::server
