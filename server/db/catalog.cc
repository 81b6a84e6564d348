#include "server/db/catalog.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/db/compaction.h"
#include "server/db/errors.h"
#include "server/db/node.h"

namespace warpkin::server::db {

absl::Status ValidateName(const std::string& name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  };
  if (!name.empty() && name.size() <= kMaxNameBytes && std::ranges::all_of(name, allowed)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat("the collection name ", core::Quoted(name),
                                                 " must be 1 to ", kMaxNameBytes,
                                                 " letters, digits, '.', '-' and '_'"));
}

Catalog::Catalog(std::unique_ptr<Store> store, int threads, size_t memory_budget)
    : store_(std::move(store)), scheduler_(threads), budget_(memory_budget) {
  upkeep_.Add("remind the watches", [this](const core::Interruption& /*stop*/) {
    watches_.Remind();
    return absl::OkStatus();
  });
  using Stop = const core::Interruption&;
  upkeep_.Add("free the memory of deleted series",
              [this](Stop stop) { return Compact(*this, stop); });
  upkeep_.Add("merge appends", [this](Stop stop) { return store_->MergeAppends(stop); });
  upkeep_.Add("tidy the store", [this](Stop stop) { return store_->Tidy(stop); });
  upkeep_.Add("trim the heap", [this](Stop) {
    trimmer_.TrimIfSlack();
    return absl::OkStatus();
  });
}

absl::Status Catalog::Load(const core::Interruption& interruption) {
  const auto take = [&](StoredCollection stored) {
    return scheduler_.Run(interruption, [&](core::Job& job) {
      const std::string name = stored.name;
      WK_ASSIGN_OR_RETURN(Version version,
                          Version::Index(std::move(stored), job, budget_.segment_bytes()));
      Add(name, std::move(version));
      return absl::OkStatus();
    });
  };
  const auto stop = [&] { return interruption && !interruption().ok(); };
  WK_RETURN_IF_ERROR(node_ != nullptr ? node_->Load(interruption) : store_->Load(take, stop));
  TrimHeap();
  upkeep_.Start();
  return absl::OkStatus();
}

CollectionPtr Catalog::Find(const std::string& name) const {
  const core::MutexLock lock(mutex_);
  const auto found = collections_.find(name);
  return found == collections_.end() ? nullptr : found->second;
}

absl::StatusOr<CollectionPtr> Catalog::Get(const std::string& name) const {
  if (CollectionPtr collection = Find(name)) return collection;
  WK_RETURN_IF_ERROR(ValidateName(name));
  return NoSuchCollection(name);
}

absl::StatusOr<VersionPtr> Catalog::BaseForStaging(const std::string& name,
                                                   const core::Interruption& interruption) const {
  if (node_ == nullptr) {
    const CollectionPtr collection = Find(name);
    return collection ? collection->Current() : nullptr;
  }
  WK_ASSIGN_OR_RETURN(const auto head, node_->store().ReadHead(name, interruption));
  return head ? std::make_shared<const Version>(Version::Hollow(*head)) : nullptr;
}

std::vector<CollectionPtr> Catalog::List() const {
  std::vector<CollectionPtr> all;
  const core::MutexLock lock(mutex_);
  for (const auto& [name, collection] : collections_) all.push_back(collection);
  return all;
}

size_t Catalog::size() const {
  const core::MutexLock lock(mutex_);
  return collections_.size();
}

CollectionPtr Catalog::Add(const std::string& name, Version first) {
  auto collection = std::make_shared<Collection>(name, std::move(first), scheduler_, budget_);
  const core::MutexLock lock(mutex_);
  collections_[name] = collection;
  return collection;
}

void Catalog::Remove(const std::string& name) {
  const core::MutexLock lock(mutex_);
  collections_.erase(name);
}

}  // namespace warpkin::server::db
