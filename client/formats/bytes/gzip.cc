#include "client/formats/bytes/gzip.h"

#include <zlib.h>

#include <algorithm>
#include <vector>

#include "client/base/errors.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

class GzipStream final : public Input::Stream {
 public:
  explicit GzipStream(Input& packed) : packed_(packed) {
    constexpr int kWithGzipHeader = MAX_WBITS + 16;
    inflateInit2(&zlib_, kWithGzipHeader);
  }
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;
  ~GzipStream() override { inflateEnd(&zlib_); }

  absl::StatusOr<size_t> Read(std::span<char> out) override {
    zlib_.next_out = reinterpret_cast<Bytef*>(out.data());
    zlib_.avail_out = static_cast<uInt>(out.size());
    while (zlib_.avail_out > 0) {
      if (zlib_.avail_in == 0) WK_RETURN_IF_ERROR(Refill());
      // Another gzip file may follow a whole one, or zeros that pad it.
      if (whole_ && (zlib_.avail_in == 0 || *zlib_.next_in == 0)) break;
      if (whole_) inflateReset(&zlib_);
      const int result = inflate(&zlib_, Z_NO_FLUSH);
      whole_ = result == Z_STREAM_END;
      if (whole_ || result == Z_OK) continue;
      return Invalid("{} is damaged or cut short, and cannot be unpacked: {}", packed_.name(),
                     zlib_.msg != nullptr ? zlib_.msg : "it ends early");
    }
    return out.size() - zlib_.avail_out;
  }

  std::optional<double> fraction_read() const override {
    return static_cast<double>(offset_) / static_cast<double>(*packed_.size());
  }

 private:
  absl::Status Refill() {
    constexpr uint64_t kBlockBytes = 1 << 16;
    block_.resize(std::min(*packed_.size() - offset_, kBlockBytes));
    WK_ASSIGN_OR_RETURN(const bool read, packed_.ReadAt(offset_, block_));
    offset_ += block_.size();
    zlib_.next_in = reinterpret_cast<Bytef*>(block_.data());
    zlib_.avail_in = read ? static_cast<uInt>(block_.size()) : 0;
    return absl::OkStatus();
  }

  Input& packed_;
  z_stream zlib_{};
  std::vector<char> block_;
  uint64_t offset_ = 0;
  bool whole_ = false;  // Whether all that was unpacked has passed its checksum.
};

}  // namespace

std::unique_ptr<Input::Stream> Gunzip(Input& packed) {
  return std::make_unique<GzipStream>(packed);
}

}  // namespace warpkin::formats
