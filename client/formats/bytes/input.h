#pragma once

#include <iconv.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace warpkin::formats {

// The bytes of a file, a pipe or a string. Views that it returns last until its next call.
class Input {
 public:
  static constexpr size_t kMaxLineBytes = size_t{64} << 20;

  // Bytes that can be read only once and in order, such as those of an unpacked file.
  class Stream {
   public:
    virtual ~Stream() = default;

    // Fills `out`, and returns how much of it; less than all only at the end.
    virtual absl::StatusOr<size_t> Read(std::span<char> out) = 0;
    virtual std::optional<double> fraction_read() const = 0;
  };

  // "-" is standard input.
  static absl::StatusOr<Input> Open(const std::string& path);
  static Input FromBytes(std::string name, std::string_view bytes);
  static Input FromStream(std::string name, std::string unpacked_name,
                          std::unique_ptr<Stream> stream);

  // For messages.
  const std::string& name() const { return name_; }
  // What the file would be called once unpacked. Ids and the format follow from it.
  const std::string& unpacked_name() const {
    return unpacked_name_.empty() ? name_ : unpacked_name_;
  }

  // Converts all that is still unread from `encoding` to UTF-8.
  absl::Status DecodeFrom(const std::string& encoding);

  // The next `size` bytes, or fewer at the end.
  absl::StatusOr<std::string_view> Peek(size_t size);
  // Passes over bytes that Peek returned.
  void Skip(size_t size) { begin_ += size; }

  // Reads a line that ends in LF, CRLF or CR, and leaves the ending out. False at the end.
  absl::StatusOr<bool> NextLine(std::string_view& line);
  absl::Status SkipLines(int64_t count);
  // The line that was read last, from 1.
  int64_t line_number() const { return line_number_; }
  // Whether the input stops inside that line, before an ending.
  bool line_is_open() const { return line_is_open_; }

  // Fills `out` from `offset`; false if the input ends first. Do not mix it with NextLine. A pipe
  // that is read out of order needs MakeSeekable first.
  absl::StatusOr<bool> ReadAt(uint64_t offset, std::span<char> out);
  // Moves what a pipe holds into a temporary file.
  absl::Status MakeSeekable();

  // std::nullopt for a pipe or a stream.
  std::optional<uint64_t> size() const { return size_; }
  // std::nullopt for a pipe.
  std::optional<double> fraction_read() const;

 private:
  struct Closer {
    void operator()(std::FILE* file) const;
    void operator()(iconv_t decoder) const;
  };

  Input() = default;

  bool all_in_memory() const { return file_ == nullptr && stream_ == nullptr; }

  absl::StatusOr<size_t> ReadFile(std::span<char> out);
  absl::StatusOr<bool> Fill(size_t wanted);
  absl::Status Decode();

  std::string name_;
  std::string unpacked_name_;
  std::unique_ptr<std::FILE, Closer> file_;
  std::unique_ptr<Stream> stream_;
  std::optional<uint64_t> size_;
  uint64_t bytes_read_ = 0;
  std::string buffer_;
  size_t begin_ = 0;     // The first unread byte of the buffer.
  uint64_t origin_ = 0;  // The offset of the buffer's first byte.
  int64_t line_number_ = 0;
  bool line_is_open_ = false;
  std::unique_ptr<void, Closer> decoder_;
  std::string undecoded_;
};

}  // namespace warpkin::formats
