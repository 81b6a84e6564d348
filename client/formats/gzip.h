#pragma once

#include <memory>

#include "client/formats/input.h"

namespace warpkin::cli {

// The bytes of a gzip file, through zlib. libarchive would not compare their checksum, and so would
// pass on damaged values. `packed` must be seekable, and outlive the stream.
std::unique_ptr<Input::Stream> Gunzip(Input& packed);

}  // namespace warpkin::cli
