#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/formats/tables/column_names.h"
#include "client/formats/tables/table_sample.h"

namespace warpkin::formats {

// The columns of a table that have been given no use yet. Lists run from left to right.
class FreeColumns {
 public:
  explicit FreeColumns(const TableSample& sample)
      : kinds_(sample.kinds), roles_(kinds_.size(), Role::kUnknown), taken_(kinds_.size()) {
    for (size_t i = 0; i < sample.names.size(); ++i) roles_[i] = RoleOf(sample.names[i]);
  }

  // What the column's name suggests, unless set_role has overruled it.
  Role role(int column) const { return roles_[static_cast<size_t>(column)]; }
  void set_role(int column, Role role) { roles_[static_cast<size_t>(column)] = role; }

  bool has(int column) const { return !taken_[static_cast<size_t>(column)]; }

  template <typename Test>
  std::vector<int> Where(Test test) const {
    std::vector<int> columns;
    for (size_t i = 0; i < roles_.size(); ++i) {
      if (!taken_[i] && test(roles_[i], kinds_[i])) columns.push_back(static_cast<int>(i));
    }
    return columns;
  }
  std::vector<int> All() const {
    return Where([](Role, Kind) { return true; });
  }
  std::vector<int> With(Role wanted) const {
    return Where([wanted](Role role, Kind) { return role == wanted; });
  }
  std::vector<int> With(Kind wanted) const {
    return Where([wanted](Role, Kind kind) { return kind == wanted; });
  }

  // These return what they take.
  std::vector<int> Take(std::vector<int> columns) {
    for (const int column : columns) taken_[static_cast<size_t>(column)] = true;
    return columns;
  }
  std::optional<int> TakeFirst(const std::vector<int>& columns) {
    if (columns.empty()) return std::nullopt;
    return Take({columns[0]})[0];
  }

  void GiveBack(int column) { taken_[static_cast<size_t>(column)] = false; }

 private:
  std::vector<Kind> kinds_;
  std::vector<Role> roles_;
  std::vector<bool> taken_;
};

}  // namespace warpkin::formats
