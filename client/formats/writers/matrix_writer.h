#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/base/output_file.h"

namespace warpkin::formats {

// Saves a matrix a row at a time. The path's extension picks the form: .npy holds the numbers
// alone; .csv, .tsv and "-" (CSV on standard output) also name the rows and columns.
class MatrixWriter {
 public:
  // Whether Open knows the path's extension. Ask before any long work.
  static absl::Status CheckPath(const std::string& path);

  static absl::StatusOr<MatrixWriter> Open(const std::string& path,
                                           std::vector<std::string> row_names,
                                           std::span<const std::string> column_names);

  absl::Status AddRow(std::span<const double> row);

  // The file appears only now, and only if every row was added.
  absl::Status Commit();

 private:
  MatrixWriter() = default;

  std::unique_ptr<OutputFile> file_;
  char separator_ = 0;  // 0 for .npy.
  std::vector<std::string> row_names_;
  size_t columns_ = 0;
  size_t rows_added_ = 0;
};

}  // namespace warpkin::formats
