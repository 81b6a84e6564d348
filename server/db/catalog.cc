#include "server/db/catalog.h"

#include <algorithm>
#include <future>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/machine.h"

namespace warpkin::server {
namespace {

absl::StatusOr<Version> Index(StoredCollection& stored, core::Job& job) {
  int64_t points = 0;
  for (const core::SeriesPtr& series : stored.series) points += series->values.length();
  for (const core::RecordingPtr& recording : stored.recordings) points += recording->length();
  if (stored.kind == StoredKind::kSeries) {
    WK_ASSIGN_OR_RETURN(core::Snapshot snapshot,
                        core::Snapshot(stored.settings).With(std::move(stored.series), job));
    return Version{std::move(snapshot), points};
  }
  WK_ASSIGN_OR_RETURN(core::RecordingSet set,
                      core::RecordingSet(stored.settings).With(std::move(stored.recordings)));
  return Version{std::move(set), points};
}

}  // namespace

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

absl::Status NoSuchCollection(const std::string& name) {
  return absl::NotFoundError(absl::StrCat("there is no collection ", core::Quoted(name)));
}

absl::Status RequireKind(const std::string& name, const Version& version, StoredKind kind) {
  if (version.kind() == kind) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "the collection ", core::Quoted(name),
      kind == StoredKind::kSeries
          ? " holds recordings, and this call is for series; recordings take append, read and find"
          : " holds series, and this call is for recordings; series take write, get and search"));
}

Catalog::Edit::Edit(Catalog& catalog, std::string name, CollectionPtr collection)
    : catalog_(catalog),
      name_(std::move(name)),
      collection_(std::move(collection)),
      current_(collection_ ? collection_->Current() : nullptr) {}

Catalog::Edit::~Edit() {
  {
    const std::lock_guard lock(catalog_.mutex_);
    catalog_.edited_.erase(name_);
  }
  catalog_.edit_ended_.notify_all();
}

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
  WK_RETURN_IF_ERROR(catalog_.store_->Write(change, size));
  if (!collection_) return catalog_.Add(name_, std::move(next));
  collection_->Publish(std::move(next));
  return collection_;
}

absl::Status Catalog::Edit::Drop() {
  if (!current_) return NoSuchCollection(name_);
  WK_RETURN_IF_ERROR(catalog_.store_->Write(
      [&](Transaction& transaction) { return transaction.DropCollection(name_); }));
  const std::lock_guard lock(catalog_.mutex_);
  catalog_.collections_.erase(name_);
  return absl::OkStatus();
}

Catalog::Catalog(std::unique_ptr<Store> store, int threads, size_t memory_budget)
    : store_(std::move(store)), scheduler_(threads), budget_(memory_budget) {}

absl::Status Catalog::Load(const core::Interruption& interruption) {
  const auto take = [&](StoredCollection stored) {
    return scheduler_.Run(interruption, [&](core::Job& job) {
      WK_ASSIGN_OR_RETURN(Version version, Index(stored, job));
      Add(stored.name, std::move(version));
      return absl::OkStatus();
    });
  };
  WK_RETURN_IF_ERROR(store_->Load(take, [&] { return interruption && !interruption().ok(); }));
  ReturnFreedMemory();
  return absl::OkStatus();
}

CollectionPtr Catalog::Find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = collections_.find(name);
  return found == collections_.end() ? nullptr : found->second;
}

absl::StatusOr<View> Catalog::Read(const std::string& name) const {
  if (const CollectionPtr collection = Find(name)) return View{collection, collection->Current()};
  WK_RETURN_IF_ERROR(ValidateName(name));
  return NoSuchCollection(name);
}

absl::StatusOr<View> Catalog::Read(const std::string& name, StoredKind kind) const {
  WK_ASSIGN_OR_RETURN(View view, Read(name));
  WK_RETURN_IF_ERROR(RequireKind(name, *view.version, kind));
  return view;
}

std::vector<CollectionPtr> Catalog::List() const {
  std::vector<CollectionPtr> all;
  const std::lock_guard lock(mutex_);
  for (const auto& [name, collection] : collections_) all.push_back(collection);
  return all;
}

absl::StatusOr<std::unique_ptr<Catalog::Edit>> Catalog::BeginEdit(
    const std::string& name, const core::Interruption& interruption) {
  constexpr auto kPatience = std::chrono::milliseconds(20);
  WK_RETURN_IF_ERROR(ValidateName(name));
  std::unique_lock lock(mutex_);
  while (!edit_ended_.wait_for(lock, kPatience, [&] { return edited_.insert(name).second; })) {
    lock.unlock();
    if (interruption) WK_RETURN_IF_ERROR(interruption());
    lock.lock();
  }
  lock.unlock();
  return absl::WrapUnique(new Edit(*this, name, Find(name)));
}

CollectionPtr Catalog::Add(const std::string& name, Version first) {
  auto collection = std::make_shared<Collection>(name, std::move(first), scheduler_, budget_);
  const std::lock_guard lock(mutex_);
  return collections_[name] = std::move(collection);
}

size_t Catalog::size() const {
  const std::lock_guard lock(mutex_);
  return collections_.size();
}

}  // namespace warpkin::server
