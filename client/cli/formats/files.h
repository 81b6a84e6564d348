#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/formats/reader.h"
#include "core/base/status_macros.h"

namespace warpkin::cli {

// The series or the recordings' pieces of several files, which are opened in turn.
template <class Item>
class Files {
 public:
  // Both must outlive this, and are first looked at by Next.
  Files(const std::vector<std::string>& paths, const FileOptions& options)
      : paths_(paths), options_(options) {}

  absl::StatusOr<std::optional<Item>> Next() {
    while (finished_.size() < paths_.size()) {
      if (reader_ == nullptr) {
        WK_ASSIGN_OR_RETURN(reader_, Open(paths_[finished_.size()]));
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
    return (static_cast<double>(finished_.size()) + *fraction) / static_cast<double>(paths_.size());
  }

 private:
  absl::StatusOr<std::unique_ptr<Reader<Item>>> Open(const std::string& path) const {
    if constexpr (std::same_as<Item, Series>) {
      return OpenSeries(path, options_);
    } else {
      return OpenRecordings(path, options_);
    }
  }

  const std::vector<std::string>& paths_;
  const FileOptions& options_;
  std::unique_ptr<Reader<Item>> reader_;
  std::vector<FileSummary> finished_;
};

}  // namespace warpkin::cli
