#include "server/db/catalog.h"

#include <algorithm>
#include <future>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/db/errors.h"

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

Catalog::Edit::Edit(Catalog& catalog, std::string name, CollectionPtr collection)
    : catalog_(catalog),
      name_(std::move(name)),
      collection_(std::move(collection)),
      current_(collection_ ? collection_->Current() : nullptr) {}

Catalog::Edit::~Edit() { catalog_.Release(name_); }

absl::StatusOr<CollectionPtr> Catalog::Edit::Commit(const Version& next, const Record& record) {
  return Write(next, record, [&] { return next; }, WriteSize::kSmall);
}

absl::StatusOr<CollectionPtr> Catalog::Edit::CommitLarge(const Version& base, Build build,
                                                         const Record& record) {
  std::future<absl::StatusOr<Version>> next = std::async(std::launch::async, build);
  return Write(base, record, [&] { return next.get(); }, WriteSize::kLarge);
}

absl::StatusOr<CollectionPtr> Catalog::Edit::Write(const Version& base, const Record& record,
                                                   Build finish, WriteSize size) {
  if (!current_ && catalog_.size() >= kMaxCollections) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the server holds ", kMaxCollections, " collections, which is the limit"));
  }
  Version next = base;
  const auto change = [&](Transaction& transaction) {
    const core::Settings& stored = current_ ? current_->settings() : base.settings();
    if (!current_) WK_RETURN_IF_ERROR(transaction.CreateCollection(name_, base.kind(), stored));
    if (record) WK_RETURN_IF_ERROR(record(transaction));
    WK_ASSIGN_OR_RETURN(next, finish());
    if (next.settings() == stored) return absl::OkStatus();
    return transaction.ChangeSettings(name_, next.settings());
  };
  WK_ASSIGN_OR_RETURN(const int64_t sequence, catalog_.store_->Write(change, size));
  const bool changed = sequence != kNoCommit;
  next.sequence = changed ? sequence : current_->sequence;
  if (collection_) {
    collection_->Publish(std::move(next));
  } else {
    collection_ = catalog_.Add(name_, std::move(next));
  }
  if (changed) catalog_.listeners_.Tell({.collection = name_, .sequence = sequence});
  return collection_;
}

absl::Status Catalog::Edit::Drop() {
  if (!current_) return NoSuchCollection(name_);
  const auto drop = [&](Transaction& transaction) { return transaction.DropCollection(name_); };
  WK_ASSIGN_OR_RETURN(const int64_t sequence, catalog_.store_->Write(drop));
  catalog_.Remove(name_);
  catalog_.listeners_.Tell({.collection = name_, .sequence = sequence, .dropped = true});
  return absl::OkStatus();
}

Catalog::Catalog(std::unique_ptr<Store> store, int threads, size_t memory_budget)
    : store_(std::move(store)), scheduler_(threads), budget_(memory_budget) {
  upkeep_.Add("remind the watches", [this](const core::Interruption& /*stop*/) {
    watches_.Remind();
    return absl::OkStatus();
  });
}

absl::Status Catalog::Load(const core::Interruption& interruption) {
  const auto take = [&](StoredCollection stored) {
    return scheduler_.Run(interruption, [&](core::Job& job) {
      const std::string name = stored.name;
      WK_ASSIGN_OR_RETURN(Version version, Version::Index(std::move(stored), job));
      Add(name, std::move(version));
      return absl::OkStatus();
    });
  };
  const auto stop = [&] { return interruption && !interruption().ok(); };
  WK_RETURN_IF_ERROR(store_->Load(take, stop));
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

absl::StatusOr<std::unique_ptr<Catalog::Edit>> Catalog::BeginEdit(
    const std::string& name, const core::Interruption& interruption) {
  WK_RETURN_IF_ERROR(ValidateName(name));
  while (!TryClaim(name)) {
    if (interruption) WK_RETURN_IF_ERROR(interruption());
  }
  return absl::WrapUnique(new Edit(*this, name, Find(name)));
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

bool Catalog::TryClaim(const std::string& name) {
  const core::MutexLock lock(mutex_);
  if (claimed_.contains(name)) released_.WaitFor(mutex_, std::chrono::milliseconds(20));
  return claimed_.insert(name).second;
}

void Catalog::Release(const std::string& name) {
  {
    const core::MutexLock lock(mutex_);
    claimed_.erase(name);
  }
  released_.SignalAll();
}

}  // namespace warpkin::server::db
