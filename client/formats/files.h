#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/reader.h"
#include "common/status_macros.h"

namespace warpkin::formats {

// The series or the recordings' pieces of several files, which are opened and unpacked in turn.
template <class Item>
class Files {
 public:
  // Both must outlive this, and are first looked at by Next.
  Files(const std::vector<std::string>& paths, const FileOptions& options)
      : paths_(paths), options_(options) {}

  absl::StatusOr<std::optional<Item>> Next() {
    while (paths_done_ < paths_.size()) {
      if (reader_ == nullptr) {
        WK_RETURN_IF_ERROR(OpenNext());
        continue;
      }
      WK_ASSIGN_OR_RETURN(std::optional<Item> item, reader_->Next());
      if (item) return item;
      finished_.push_back(reader_->summary());
      reader_.reset();
    }
    return std::nullopt;
  }

  // The file of the item that Next has just returned.
  const FileSummary& current() const { return reader_->summary(); }

  const std::vector<FileSummary>& finished() const { return finished_; }

  // From 0 to 1, with each file counting the same; 0 if unknown.
  double fraction_read() const {
    const std::optional<double> fraction = reader_ ? reader_->fraction_read() : std::nullopt;
    if (!fraction) return 0;
    return (static_cast<double>(paths_done_) + *fraction) / static_cast<double>(paths_.size());
  }

 private:
  // Opens the next file at the current path, or else moves on to the next path.
  absl::Status OpenNext() {
    if (unpacker_ == nullptr) {
      WK_ASSIGN_OR_RETURN(Input input, Input::Open(paths_[paths_done_]));
      WK_ASSIGN_OR_RETURN(unpacker_, Unpacker::Open(std::move(input), options_));
    }
    WK_ASSIGN_OR_RETURN(std::optional<PlainFile> file, unpacker_->Next());
    if (!file) {
      unpacker_.reset();
      ++paths_done_;
      return absl::OkStatus();
    }
    WK_ASSIGN_OR_RETURN(reader_, OpenReader<Item>(*std::move(file), options_));
    return absl::OkStatus();
  }

  const std::vector<std::string>& paths_;
  const FileOptions& options_;
  size_t paths_done_ = 0;
  std::unique_ptr<Unpacker> unpacker_;
  std::unique_ptr<Reader<Item>> reader_;
  std::vector<FileSummary> finished_;
};

}  // namespace warpkin::formats
