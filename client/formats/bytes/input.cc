#include "client/formats/bytes/input.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "client/base/errors.h"
#include "common/status_macros.h"

namespace warpkin::formats {
namespace {

constexpr size_t kBlockBytes = size_t{64} << 10;

// Searches in short strides, so that a file with one kind of line end is not scanned far ahead for
// the other kind on every line.
size_t FindLineEnd(std::string_view text, size_t from) {
  constexpr size_t kStride = 512;
  for (; from < text.size(); from += kStride) {
    const std::string_view stride = text.substr(from, kStride);
    const size_t feed = stride.find('\n');
    const size_t end = std::min(feed, stride.substr(0, feed).find('\r'));
    if (end != std::string_view::npos) return from + end;
  }
  return std::string_view::npos;
}

// Python's csv module writes CR CR LF on Windows, unless it is told otherwise.
size_t EndingSize(std::string_view text) {
  if (text.starts_with("\r\r\n")) return 3;
  return text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1);
}

}  // namespace

void Input::Closer::operator()(std::FILE* file) const {
  if (file != stdin) static_cast<void>(std::fclose(file));
}

void Input::Closer::operator()(iconv_t decoder) const { iconv_close(decoder); }

absl::StatusOr<Input> Input::Open(const std::string& path) {
  Input input;
  input.name_ = path == "-" ? "stdin" : path;
  input.file_.reset(path == "-" ? stdin : std::fopen(path.c_str(), "rb"));
  struct stat about{};
  if (input.file_ == nullptr || fstat(fileno(input.file_.get()), &about) != 0) {
    return absl::ErrnoToStatus(errno, "cannot open " + path);
  }
  if (S_ISDIR(about.st_mode)) return Invalid("{} is a folder; name the files in it", path);
  if (S_ISREG(about.st_mode) && ftello(input.file_.get()) == 0) input.size_ = about.st_size;
  return input;
}

Input Input::FromBytes(std::string name, std::string_view bytes) {
  Input input;
  input.name_ = std::move(name);
  input.buffer_ = bytes;
  input.size_ = bytes.size();
  input.bytes_read_ = bytes.size();
  return input;
}

Input Input::FromStream(std::string name, std::string unpacked_name,
                        std::unique_ptr<Stream> stream) {
  Input input;
  input.name_ = std::move(name);
  input.unpacked_name_ = std::move(unpacked_name);
  input.stream_ = std::move(stream);
  return input;
}

absl::Status Input::DecodeFrom(const std::string& encoding) {
  iconv_t decoder = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(decoder) == -1) {
    return Invalid("--encoding: {} is unknown; `iconv -l` lists the names", Quoted(encoding));
  }
  decoder_.reset(decoder);
  undecoded_ = buffer_.substr(begin_);
  buffer_.clear();
  begin_ = 0;
  return Decode();
}

absl::Status Input::Decode() {
  constexpr size_t kMostGrowth = 12;  // One byte of TSCII can stand for four characters.
  const size_t kept = buffer_.size();
  buffer_.resize(kept + kMostGrowth * undecoded_.size());
  char* from = undecoded_.data();
  char* to = buffer_.data() + kept;
  size_t from_left = undecoded_.size();
  size_t to_left = buffer_.size() - kept;
  const size_t result = iconv(decoder_.get(), &from, &from_left, &to, &to_left);
  const bool failed = result == static_cast<size_t>(-1) && errno != EINVAL;
  buffer_.resize(buffer_.size() - to_left);
  undecoded_.erase(0, undecoded_.size() - from_left);
  if (!failed) return absl::OkStatus();
  return Invalid("{}, byte {}: not a character of the file's encoding; see --encoding", name_,
                 bytes_read_ - from_left);
}

absl::StatusOr<size_t> Input::ReadFile(std::span<char> out) {
  size_t count = 0;
  if (stream_ != nullptr) {
    WK_ASSIGN_OR_RETURN(count, stream_->Read(out));
  } else {
    count = std::fread(out.data(), 1, out.size(), file_.get());
    if (std::ferror(file_.get()) != 0) return absl::ErrnoToStatus(errno, "cannot read " + name_);
  }
  bytes_read_ += count;
  return count;
}

// Adds about `wanted` bytes to the buffer. False at the end.
absl::StatusOr<bool> Input::Fill(size_t wanted) {
  size_t count = 0;
  if (!all_in_memory()) {
    origin_ += begin_;
    buffer_.erase(0, std::exchange(begin_, 0));
    std::string& target = decoder_ == nullptr ? buffer_ : undecoded_;
    const size_t kept = target.size();
    target.resize(kept + std::max(wanted, kBlockBytes));
    WK_ASSIGN_OR_RETURN(count, ReadFile(std::span(target).subspan(kept)));
    target.resize(kept + count);
    if (decoder_ != nullptr) WK_RETURN_IF_ERROR(Decode());
  }
  if (count == 0 && !undecoded_.empty()) return Invalid("{} ends inside a character", name_);
  return count > 0;
}

absl::StatusOr<std::string_view> Input::Peek(size_t size) {
  for (bool more = true; more && buffer_.size() - begin_ < size;) {
    WK_ASSIGN_OR_RETURN(more, Fill(size - (buffer_.size() - begin_)));
  }
  return std::string_view(buffer_).substr(begin_, size);
}

absl::StatusOr<bool> Input::NextLine(std::string_view& line) {
  size_t searched = 0;
  for (bool more = true;;) {
    const std::string_view rest = std::string_view(buffer_).substr(begin_);
    const size_t end = std::min(FindLineEnd(rest, searched), rest.size());
    if (end > kMaxLineBytes) {
      return Invalid("{}, line {}: longer than the limit of {} MiB", name_, line_number_ + 1,
                     kMaxLineBytes >> 20);
    }
    // The two bytes after the ending must be in view, to tell CR from the longer ones.
    if (end + 2 < rest.size() || !more) {
      if (rest.empty()) return false;
      line = rest.substr(0, end);
      line_is_open_ = end == rest.size();
      begin_ += end + EndingSize(rest.substr(end));
      ++line_number_;
      return true;
    }
    searched = end;
    WK_ASSIGN_OR_RETURN(more, Fill(kBlockBytes));
  }
}

absl::Status Input::SkipLines(int64_t count) {
  std::string_view line;
  for (bool more = true; more && count > 0; --count) {
    WK_ASSIGN_OR_RETURN(more, NextLine(line));
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> Input::ReadAt(uint64_t offset, std::span<char> out) {
  if (offset >= origin_ && offset - origin_ < buffer_.size()) {
    const size_t count = buffer_.copy(out.data(), out.size(), offset - origin_);
    offset += count;
    out = out.subspan(count);
  }
  if (out.empty() || all_in_memory()) return out.empty();
  if (!size_) {
    WK_ASSIGN_OR_RETURN(const size_t count, ReadFile(out));
    return count == out.size();
  }
  const ssize_t count =
      pread(fileno(file_.get()), out.data(), out.size(), static_cast<off_t>(offset));
  if (count < 0) return absl::ErrnoToStatus(errno, "cannot read " + name_);
  bytes_read_ += static_cast<size_t>(count);
  return static_cast<size_t>(count) == out.size();
}

absl::Status Input::MakeSeekable() {
  if (size_) return absl::OkStatus();
  const std::string failure = "cannot keep " + name_ + " in a temporary file";
  std::unique_ptr<std::FILE, Closer> copy(std::tmpfile());
  if (copy == nullptr) return absl::ErrnoToStatus(errno, failure);
  for (bool more = true; more;) {
    if (std::fwrite(buffer_.data(), 1, buffer_.size(), copy.get()) != buffer_.size() ||
        std::fflush(copy.get()) != 0) {
      return absl::ErrnoToStatus(errno, failure);
    }
    begin_ = buffer_.size();
    WK_ASSIGN_OR_RETURN(more, Fill(kBlockBytes));
  }
  file_ = std::move(copy);
  stream_.reset();
  size_ = std::exchange(bytes_read_, 0);
  return absl::OkStatus();
}

std::optional<double> Input::fraction_read() const {
  if (stream_ != nullptr) return stream_->fraction_read();
  if (!size_) return std::nullopt;
  return bytes_read_ >= *size_ ? 1 : static_cast<double>(bytes_read_) / static_cast<double>(*size_);
}

}  // namespace warpkin::formats
