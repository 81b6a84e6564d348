#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/index/features.h"
#include "core/index/metadata_index.h"
#include "core/index/paa.h"
#include "core/index/quantized_rows.h"

namespace warpkin::core {

// The unit of the index: series of one scale class, a row each, with everything that a search
// reads. That is their codes, envelopes and PAA, and a bounding box around each block of similar
// rows. It shares ownership of the series. Immutable once built, and safe to share between threads.
class Segment {
 public:
  static constexpr int kLargeRows = 4'096;

  // `features_list` must not be empty. Building is quickest if they are in id order.
  static absl::StatusOr<std::shared_ptr<const Segment>> Build(
      std::span<const Features> features_list, const Settings& settings, Job& job);

  // For Build's use.
  Segment(std::span<const Features> features_list, std::span<const int> order,
          const Settings& settings);
  Segment& operator=(const Segment&) = delete;

  // The same rows with some series exchanged for others of the same id and values. The two segments
  // share all that follows from the values.
  absl::StatusOr<std::shared_ptr<const Segment>> Relabelled(
      std::span<const std::pair<int, SeriesPtr>> series_by_row, Job& job) const;

  int size() const { return static_cast<int>(series_.size()); }
  int blocks() const { return (size() + kBlockSize - 1) / kBlockSize; }
  // A superblock is kBlockSize blocks.
  int superblocks() const { return (blocks() + kBlockSize - 1) / kBlockSize; }
  const SeriesPtr& series(int row) const { return series_[row]; }
  ScaleClass scale_class() const { return scale_class_; }
  const MetadataIndex& metadata() const { return metadata_; }
  const QuantizedRows& rows() const { return rows_; }
  const PaaLayout& paa_layout() const { return paa_layout_; }
  const PaaTable& paa_table() const { return tables_->paa; }
  const PaaTable& boxes() const { return tables_->boxes; }

  // Only a large segment has a box around each superblock, and the PAA of its centre.
  bool is_large() const { return size() >= kLargeRows; }
  const PaaTable& superboxes() const { return tables_->superboxes; }
  const PaaTable& centres() const { return tables_->centres; }

  // Counts the series too.
  size_t MemoryBytes() const { return bytes_; }

  // A row's part of that.
  size_t RowBytes(int row) const;

 private:
  // What follows from the values alone.
  struct Tables {
    std::vector<int> lengths;  // Empty if all are the same.
    AlignedArray<Code> codes;  // The values of `rows_`, then its envelopes.
    PaaTable paa;
    PaaTable boxes;
    PaaTable superboxes;
    PaaTable centres;
  };

  // The copy needs IndexMetadata.
  Segment(const Segment&) = default;

  absl::Status IndexMetadata(std::vector<int> by_id, Job& job);
  absl::Status FillBlock(int block, Normalize normalize, Job& job);
  void FillSuperblock(int superblock);
  Code* QuantizedRow(int row) { return tables_->codes.data() + row * rows_.row_size(); }
  Code* EnvelopeRow(int row) {
    return tables_->codes.data() +
           (series_.size() + 2 * static_cast<size_t>(row)) * rows_.row_size();
  }

  ScaleClass scale_class_;
  std::vector<SeriesPtr> series_;
  QuantizedRows rows_;
  PaaLayout paa_layout_;
  std::shared_ptr<Tables> tables_;
  MetadataIndex metadata_;
  size_t bytes_ = 0;
};

}  // namespace warpkin::core
