#include "client/formats/bytes/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <clocale>

#include "client/base/errors.h"
#include "client/formats/bytes/gzip.h"
#include "common/status_macros.h"

namespace warpkin::formats {

namespace {

constexpr std::string_view kGzipMark = "\x1f\x8b";

}  // namespace

bool IsPacked(std::string_view start) {
  static constexpr std::array<std::string_view, 4> kMarks = {"PK\x03\x04", kGzipMark,
                                                             "\x28\xb5\x2f\xfd", "\3757zXZ"};
  const auto has_at = [start](size_t offset, std::string_view mark) {
    return start.size() > offset && start.substr(offset).starts_with(mark);
  };
  const bool bzip2 = has_at(0, "BZh") && has_at(4, "1AY&SY");
  const bool tar = has_at(257, "ustar") && start.find('\0') < 257;
  return bzip2 || tar || std::ranges::any_of(kMarks, [&](auto mark) { return has_at(0, mark); });
}

class Archive::FileStream final : public Input::Stream {
 public:
  explicit FileStream(Archive& archive) : archive_(archive) {}

  absl::StatusOr<size_t> Read(std::span<char> out) override {
    size_t filled = 0;
    while (filled < out.size()) {
      const std::span<char> rest = out.subspan(filled);
      const la_ssize_t count = archive_read_data(archive_.reader_, rest.data(), rest.size());
      if (count < 0) return archive_.Failure();
      if (count == 0) break;
      filled += static_cast<size_t>(count);
    }
    return filled;
  }

  std::optional<double> fraction_read() const override {
    if (archive_.gunzipped_ != nullptr) return archive_.gunzipped_->fraction_read();
    return static_cast<double>(archive_.offset_) / static_cast<double>(*archive_.packed_.size());
  }

 private:
  Archive& archive_;
};

Archive::Archive(Input& packed) : packed_(packed), reader_(archive_read_new()) {}

Archive::~Archive() { archive_read_free(reader_); }

absl::Status Archive::ReadBlock() {
  constexpr int64_t kBlockBytes = 1 << 16;
  if (gunzipped_ != nullptr) {
    block_.resize(kBlockBytes);
    WK_ASSIGN_OR_RETURN(const size_t size, gunzipped_->Read(block_));
    block_.resize(size);
    return absl::OkStatus();
  }
  const int64_t left = static_cast<int64_t>(*packed_.size()) - offset_;
  block_.resize(std::clamp<int64_t>(left, 0, kBlockBytes));
  WK_ASSIGN_OR_RETURN(const bool read, packed_.ReadAt(offset_, block_));
  offset_ += std::ssize(block_);
  return read ? absl::OkStatus() : Invalid("{} shrank while it was read", packed_.name());
}

// gzip's checksum stands after the end of a tar archive.
absl::Status Archive::ReadToEnd() {
  while (gunzipped_ != nullptr && !block_.empty()) WK_RETURN_IF_ERROR(ReadBlock());
  return absl::OkStatus();
}

absl::Status Archive::Start() {
  const auto read = [](archive*, void* context, const void** bytes) -> la_ssize_t {
    auto& self = *static_cast<Archive*>(context);
    self.read_status_.Update(self.ReadBlock());
    *bytes = self.block_.data();
    return self.read_status_.ok() ? std::ssize(self.block_) : ARCHIVE_FATAL;
  };
  const auto seek = [](archive*, void* context, la_int64_t offset, int origin) -> la_int64_t {
    auto& self = *static_cast<Archive*>(context);
    if (origin == SEEK_CUR) offset += self.offset_;
    if (origin == SEEK_END) offset += static_cast<int64_t>(*self.packed_.size());
    if (offset < 0) return ARCHIVE_FATAL;
    self.offset_ = offset;
    return offset;
  };
  std::string start(kGzipMark.size(), 0);
  WK_RETURN_IF_ERROR(packed_.ReadAt(0, start).status());
  if (start == kGzipMark) gunzipped_ = Gunzip(packed_);
  archive_read_support_filter_zstd(reader_);
  archive_read_support_filter_bzip2(reader_);
  archive_read_support_filter_xz(reader_);
  archive_read_support_format_zip(reader_);
  archive_read_support_format_tar(reader_);
  archive_read_support_format_raw(reader_);
  archive_read_set_read_callback(reader_, read);
  if (gunzipped_ == nullptr) archive_read_set_seek_callback(reader_, seek);
  archive_read_set_callback_data(reader_, this);
  started_ = true;
  return archive_read_open1(reader_) == ARCHIVE_OK ? absl::OkStatus() : Failure();
}

absl::StatusOr<std::optional<std::string>> Archive::NextFile() {
  if (!started_) WK_RETURN_IF_ERROR(Start());
  while (true) {
    archive_entry* entry = nullptr;
    // libarchive spells names in the thread's locale, which by default has only ASCII.
    static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t before = uselocale(kUtf8);
    const int result = archive_read_next_header(reader_, &entry);
    uselocale(before);
    if (result == ARCHIVE_EOF) {
      WK_RETURN_IF_ERROR(ReadToEnd());
      return std::nullopt;
    }
    if (result < ARCHIVE_WARN) return Failure();
    if (archive_format(reader_) == ARCHIVE_FORMAT_RAW) {
      if (gunzipped_ != nullptr || archive_filter_count(reader_) > 1) return "";
      return Invalid("{} is a damaged archive", packed_.name());
    }
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    const char* path = archive_entry_pathname(entry);
    if (path != nullptr && *path != '\0') return path;
    return Invalid("{} holds a file whose name cannot be read; unpack it", packed_.name());
  }
}

std::unique_ptr<Input::Stream> Archive::Contents() { return std::make_unique<FileStream>(*this); }

absl::Status Archive::Failure() const {
  WK_RETURN_IF_ERROR(read_status_);
  const char* cause = archive_error_string(reader_);
  return Invalid("{} is damaged or cut short, and cannot be unpacked: {}", packed_.name(),
                 Printable(cause == nullptr ? "no cause is known" : cause));
}

}  // namespace warpkin::formats
