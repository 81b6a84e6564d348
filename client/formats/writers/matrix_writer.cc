#include "client/formats/writers/matrix_writer.h"

#include <array>
#include <utility>

#include "client/base/errors.h"
#include "client/formats/parser.h"
#include "client/formats/parsers/npy_header.h"
#include "client/formats/writers/csv_line.h"
#include "common/status_macros.h"

namespace warpkin::formats {

absl::Status MatrixWriter::CheckPath(const std::string& path) {
  if (path == "-" || SeparatorFor(path) != 0 || ExtensionOf(path) == ".npy")
    return absl::OkStatus();
  return Invalid("{}: expected a name that ends in .npy, .csv or .tsv", path);
}

absl::StatusOr<MatrixWriter> MatrixWriter::Open(const std::string& path,
                                                std::vector<std::string> row_names,
                                                std::span<const std::string> column_names) {
  WK_RETURN_IF_ERROR(CheckPath(path));
  MatrixWriter writer;
  WK_ASSIGN_OR_RETURN(writer.file_, OutputFile::Open(path));
  writer.separator_ = path == "-" ? ',' : SeparatorFor(path);
  writer.row_names_ = std::move(row_names);
  writer.columns_ = column_names.size();
  if (writer.separator_ == 0) {
    const std::array<int64_t, 2> shape = {std::ssize(writer.row_names_), std::ssize(column_names)};
    WK_RETURN_IF_ERROR(writer.file_->Write(FormatNpyHeader(shape)));
    return writer;
  }
  CsvLine line(writer.separator_);
  line.Text("id");
  for (const std::string& name : column_names) line.Text(name);
  WK_RETURN_IF_ERROR(writer.file_->Write(line.Finish()));
  return writer;
}

absl::Status MatrixWriter::AddRow(std::span<const double> row) {
  if (row.size() != columns_ || rows_added_ == row_names_.size()) {
    return absl::InternalError("a row does not fit the matrix");
  }
  const std::string& name = row_names_[rows_added_];
  ++rows_added_;
  if (separator_ == 0) return file_->Write(NpyBytes(row));
  CsvLine line(separator_);
  line.Text(name);
  for (const double value : row) line.Number(value);
  return file_->Write(line.Finish());
}

absl::Status MatrixWriter::Commit() {
  if (rows_added_ != row_names_.size()) return absl::InternalError("the matrix lacks rows");
  return file_->Commit();
}

}  // namespace warpkin::formats
