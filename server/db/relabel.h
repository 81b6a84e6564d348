#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/db/context.h"
#include "server/db/mutation.h"
#include "server/db/types.h"

namespace warpkin::server::db {

// What to do to the label and the tags of a series or a recording.
struct LabelChange {
  core::Metadata AppliedTo(const core::Metadata& metadata) const;

  bool operator==(const LabelChange&) const = default;

  std::string id;                    // Empty under a filter.
  std::optional<std::string> label;  // "" removes it.
  core::Tags tags;
  std::vector<std::string> remove_tags;  // Sorted.
  bool clear_tags = false;               // Whether only `tags` remain.
};

struct RelabelCounts {
  int64_t changed = 0;
  int64_t unchanged = 0;
  int64_t missing = 0;
};

// An atomic change of labels and tags: add any number of batches, and Commit.
class Relabel final : public Mutation {
 public:
  // Makes the change with this index.
  using Make = absl::FunctionRef<absl::StatusOr<LabelChange>(size_t)>;

  // With a `filter` there must be one change, which has no id.
  Relabel(Context& context, std::string collection, std::optional<core::Filter> filter,
          bool ignore_missing);

  absl::Status Add(size_t count, Make make);
  absl::StatusOr<RelabelCounts> Commit();

  absl::Status Apply(NextVersion& next) override;
  absl::Status Record(Transaction& transaction) const override;
  WriteSize size() const override;
  Reach reach() const override { return {.selection = Selected()}; }

 private:
  Selection Selected() const;
  absl::Status Stage(LabelChange change);
  absl::Status FindChanges(std::span<const ItemInfo> items, CollectionKind kind, core::Job& job);
  absl::StatusOr<Version> Relabelled(const Version& version, core::Job& job) const;

  Context& context_;
  const std::string collection_;
  const std::optional<core::Filter> filter_;
  const bool ignore_missing_;

  std::vector<LabelChange> changes_;
  absl::flat_hash_map<std::string, size_t> change_by_id_;
  size_t staged_bytes_ = 0;
  MemoryBudget::Share scratch_;  // For the changes, and for what stands twice until the commit.
  MemoryBudget::Share growth_;   // For what the collection gains.

  std::vector<core::Metadata> changed_;
  RelabelCounts counts_;
};

}  // namespace warpkin::server::db
