#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/options.h"
#include "warpkin/relabel.h"

namespace warpkin::formats {

// Reads a table with a row for each id. Its header names the columns `id` and perhaps `label`, and
// the others are tags. A table of two columns needs no header: they are the id and the label. An
// empty cell removes the label or the tag. Of `options`, those about text and columns apply.
absl::StatusOr<std::vector<LabelChange>> ReadLabels(const std::string& path,
                                                    const FileOptions& options);

}  // namespace warpkin::formats
