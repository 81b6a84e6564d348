#pragma once

#include <memory>

#include "client/formats/bytes/input.h"

namespace warpkin::formats {

// The bytes of a gzip file, through zlib. libarchive would not compare their checksum, and so would
// pass on damaged values. `packed` must be seekable, and outlive the stream.
std::unique_ptr<Input::Stream> Gunzip(Input& packed);

}  // namespace warpkin::formats
