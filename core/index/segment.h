#pragma once

#include <cstddef>
#include <memory>
#include <span>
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
  // `features_list` must not be empty. Building is quickest if they are in id order.
  static absl::StatusOr<std::shared_ptr<const Segment>> Build(
      std::span<const Features> features_list, const Settings& settings, Job& job);

  // For Build's use.
  Segment(std::span<const Features> features_list, std::span<const int> order,
          const Settings& settings);
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;

  int size() const { return static_cast<int>(series_.size()); }
  int blocks() const { return (size() + kBlockSize - 1) / kBlockSize; }
  const SeriesPtr& series(int row) const { return series_[row]; }
  ScaleClass scale_class() const { return scale_class_; }
  const MetadataIndex& metadata() const { return metadata_; }
  const QuantizedRows& rows() const { return rows_; }
  const PaaLayout& paa_layout() const { return paa_layout_; }
  const PaaTable& paa_table() const { return paa_table_; }
  const PaaTable& boxes() const { return boxes_; }

  // Counts the series too.
  size_t MemoryBytes() const { return bytes_; }

 private:
  absl::Status FillBlock(int block, Normalize normalize, Job& job);
  Code* QuantizedRow(int row) { return codes_.data() + row * rows_.row_size(); }
  Code* EnvelopeRow(int row) {
    return codes_.data() + (series_.size() + 2 * static_cast<size_t>(row)) * rows_.row_size();
  }

  ScaleClass scale_class_;
  std::vector<SeriesPtr> series_;
  std::vector<int> lengths_;
  QuantizedRows rows_;
  PaaLayout paa_layout_;
  AlignedArray<Code> codes_;  // The values of `rows_`, then its envelopes.
  PaaTable paa_table_;
  PaaTable boxes_;
  MetadataIndex metadata_;
  size_t bytes_ = 0;
};

}  // namespace warpkin::core
