#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "server/db/collection.h"
#include "server/db/context.h"
#include "server/db/mutation.h"
#include "server/store/shared_store.h"

namespace warpkin::server::db {

// An edit in a cluster. It locks the collection in the store and reads only what its mutations
// reach, so that they judge and record their changes as they do on one server. No node's memory
// changes: each, this one too, learns of the commit by following the store.
class SharedEdit {
 public:
  // Waits for the writers of `name` on all nodes.
  static absl::StatusOr<std::unique_ptr<SharedEdit>> Begin(Catalog& catalog, SharedStore& store,
                                                           const std::string& name,
                                                           const core::Interruption& interruption);

  // The collection's latest settings without any content. Null if there is no such collection.
  const VersionPtr& current() const { return current_; }

  // Adds what `mutations` reach to `next`, which starts as current(). A series of which only the
  // metadata is needed has one point.
  absl::Status Read(std::span<Mutation* const> mutations, NextVersion& next);

  absl::StatusOr<int64_t> Commit(const Store::Change& change);

  // Describes the collection as Commit left it, and holds none of its content.
  CollectionPtr Summary() const;

 private:
  SharedEdit(Catalog& catalog, std::string name, std::unique_ptr<SharedTransaction> transaction);

  absl::Status Admit(size_t bytes);
  absl::Status Select(const Selection& selection,
                      absl::FunctionRef<absl::Status(core::Metadata)> take);
  absl::Status ReadSeries(std::span<const Reach> reaches, NextVersion& next);
  absl::Status ReadRecordings(std::span<const Reach> reaches, NextVersion& next);
  absl::Status ReadEnds(std::span<const Touch> touches, NextVersion& next);
  // Applies and records `mutation` for all parts but the last, which goes into `next`.
  absl::Status ReadInParts(Mutation& mutation, const Reach& reach, NextVersion& next);

  Catalog& catalog_;
  const std::string name_;
  std::unique_ptr<SharedTransaction> transaction_;
  std::optional<CollectionHead> head_;
  VersionPtr current_;
  size_t read_bytes_ = 0;
  MemoryBudget::Share scratch_;
};

}  // namespace warpkin::server::db
