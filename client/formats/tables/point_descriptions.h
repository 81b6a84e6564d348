#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/formats/tables/table_plan.h"
#include "client/formats/tables/table_rows.h"
#include "warpkin/series.h"

namespace warpkin::formats {

// What the rows of one series have said of it so far.
struct Description {
  Series series;                   // Without values.
  std::vector<std::string> cells;  // The last that were not empty, by column.
};

// Reads labels and tags from a table with a point a row. They belong to a whole series, so each of
// its rows must repeat them or leave them empty. A spare column that does not is left out.
class DescriptionReader {
 public:
  // All three must outlive this.
  DescriptionReader(const FileContext& file, const TablePlan& plan, const TableRows& rows)
      : file_(file), plan_(plan), rows_(rows) {}

  // Takes in the current row.
  absl::Status Read(Description& description);

  // The series with its label and the tags that hold. After this, tags can no longer be left out.
  Series HandOut(const Description& description);

  // The spare columns that change within a series.
  std::vector<int> changing() const { return {changing_.begin(), changing_.end()}; }
  // The spare columns that give no tag.
  std::vector<int> LeftOut() const { return file_.options.append ? plan_.spare : changing(); }

 private:
  bool IsNew(Description& description, int column) const;
  absl::Status ReadLabel(Description& description, int column) const;
  absl::Status ReadTag(Description& description, int column) const;
  absl::Status ReadSpare(Description& description, int column);
  absl::Status AskForRole(const Description& description, int column) const;

  const FileContext& file_;
  const TablePlan& plan_;
  const TableRows& rows_;
  std::set<int> changing_;
  bool handed_out_ = false;
};

// The flags that make `columns` a part of the id or, if it is one, the name of the channel.
std::string AdviseOnKeys(const TablePlan& plan, const std::vector<int>& columns);

}  // namespace warpkin::formats
