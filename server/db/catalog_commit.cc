// How changes to the catalog's collections become durable and then visible.
#include <atomic>
#include <future>
#include <set>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/db/catalog.h"
#include "server/db/errors.h"
#include "server/db/node.h"
#include "server/db/shared_edit.h"

namespace warpkin::server::db {
namespace {

// A mutation in its collection's queue.
struct Request : core::GroupQueue::Member {
  Request(Mutation& mutation, const core::Interruption& interruption)
      : Member(interruption, /*alone=*/mutation.size() != WriteSize::kSmall), mutation(mutation) {}

  Mutation& mutation;
  absl::StatusOr<CollectionPtr> verdict;
};

// Applies the group's mutations in order, and returns those that were not refused. An error sends
// each to a commit of its own.
absl::StatusOr<std::vector<Request*>> ApplyAll(core::GroupQueue::Group group, NextVersion& next) {
  std::vector<Request*> accepted;
  std::set<std::string_view> tokens;
  for (core::GroupQueue::Member* member : group) {
    auto* const request = static_cast<Request*>(member);
    const std::string_view token = request->mutation.token();
    if (!token.empty() && !tokens.insert(token).second) {
      return absl::AbortedError("two writes of one commit have the same token");
    }
    if (const absl::Status status = request->mutation.Apply(next); status.ok()) {
      accepted.push_back(request);
    } else {
      request->verdict = status;
    }
  }
  return accepted;
}

}  // namespace

absl::StatusOr<CollectionPtr> Catalog::Commit(const std::string& name, Mutation& mutation,
                                              const core::Interruption& interruption) {
  WK_RETURN_IF_ERROR(ValidateName(name));
  Request request(mutation, interruption);
  const auto commit = [&](core::GroupQueue::Group group) { return CommitGroup(name, group); };
  WK_RETURN_IF_ERROR(WritersOf(name)->Join(request, commit));
  return request.verdict;
}

absl::Status Catalog::CommitGroup(const std::string& name, core::GroupQueue::Group group) {
  Edit edit(*this, name, [group] { return core::GroupQueue::CheckInterruptions(group); }, nullptr);
  std::vector<Mutation*> mutations;
  for (size_t i = 0; node_ != nullptr && i < group.size(); ++i) {
    mutations.push_back(&static_cast<Request*>(group[i])->mutation);
  }
  WK_ASSIGN_OR_RETURN(NextVersion next, edit.Open(mutations));
  WK_ASSIGN_OR_RETURN(const std::vector<Request*> accepted, ApplyAll(group, next));
  if (accepted.empty()) return absl::OkStatus();
  const auto record = [&](Transaction& transaction) {
    for (const Request* request : accepted) {
      WK_RETURN_IF_ERROR(request->mutation.Record(transaction));
    }
    return absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(edit.IndexAndCommit(next, record, accepted.front()->mutation.size()));
  for (Request* request : accepted) request->verdict = edit.collection();
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Catalog::Edit>> Catalog::BeginEdit(
    const std::string& name, const core::Interruption& interruption) {
  WK_RETURN_IF_ERROR(ValidateName(name));
  std::shared_ptr<core::GroupQueue> writers = WritersOf(name);
  WK_RETURN_IF_ERROR(writers->Acquire(interruption));
  auto edit = absl::WrapUnique(new Edit(*this, name, interruption, std::move(writers)));
  WK_RETURN_IF_ERROR(edit->Open({}).status());
  return edit;
}

absl::StatusOr<std::unique_ptr<Catalog::Edit>> Catalog::BeginLocalEdit(
    const std::string& name, const core::Interruption& interruption) {
  // No collection has a slash in its name.
  std::shared_ptr<core::GroupQueue> editors = WritersOf(node_ == nullptr ? name : name + "/");
  WK_RETURN_IF_ERROR(editors->Acquire(interruption));
  return absl::WrapUnique(new Edit(*this, name, interruption, std::move(editors)));
}

std::shared_ptr<core::GroupQueue> Catalog::WritersOf(const std::string& name) {
  const core::MutexLock lock(mutex_);
  if (auto writers = writers_[name].lock()) return writers;
  std::erase_if(writers_, [](const auto& entry) { return entry.second.expired(); });
  auto writers = std::make_shared<core::GroupQueue>();
  writers_[name] = writers;
  return writers;
}

Catalog::Edit::Edit(Catalog& catalog, std::string name, core::Interruption interruption,
                    std::shared_ptr<core::GroupQueue> turn)
    : catalog_(catalog),
      name_(std::move(name)),
      interruption_(std::move(interruption)),
      turn_(std::move(turn)),
      collection_(catalog.Find(name_)),
      current_(collection_ ? collection_->Current() : nullptr) {}

Catalog::Edit::~Edit() {
  if (turn_) turn_->Release();
}

absl::StatusOr<NextVersion> Catalog::Edit::Open(std::span<Mutation* const> mutations) {
  if (catalog_.node_ == nullptr) return NextVersion(current_, catalog_.budget_.segment_bytes());
  WK_ASSIGN_OR_RETURN(shared_,
                      SharedEdit::Begin(catalog_, catalog_.node_->store(), name_, interruption_));
  NextVersion next(shared_->current());
  if (!mutations.empty()) WK_RETURN_IF_ERROR(shared_->Read(mutations, next));
  collection_ = nullptr;
  current_ = shared_->current();
  return next;
}

absl::StatusOr<CollectionPtr> Catalog::Edit::Commit(const Version& next, const Record& record,
                                                    WriteSize size) {
  WK_ASSIGN_OR_RETURN(const int64_t sequence, Save(next, record, size));
  Publish(next, sequence);
  return collection_;
}

absl::Status Catalog::Edit::IndexAndCommit(NextVersion& next, const Record& record,
                                           WriteSize size) {
  const auto index = [&](const core::Interruption& interruption) {
    const auto work = [&](core::Job& job) noexcept { return next.Index(job); };
    return catalog_.scheduler_.Run(interruption, work, core::Traffic::kWrites);
  };
  if (shared_) return Commit(*next.version(), record, size).status();
  if (size != WriteSize::kLarge) {
    WK_RETURN_IF_ERROR(index(interruption_));
    return Commit(*next.version(), record, size).status();
  }
  // The store does not wait for the index. What it has taken must then become visible, so only its
  // failure stops the build.
  const Version unindexed = *next.version();
  std::atomic<bool> refused = false;
  const core::Interruption unless_refused = [&] {
    return refused ? absl::CancelledError("the write was not stored") : absl::OkStatus();
  };
  std::future<absl::Status> indexed = std::async(std::launch::async, index, unless_refused);
  const absl::StatusOr<int64_t> sequence = Save(unindexed, record, size);
  refused = !sequence.ok();
  const absl::Status built = indexed.get();
  WK_RETURN_IF_ERROR(sequence.status());
  WK_RETURN_IF_ERROR(built);
  Publish(*next.version(), *sequence);
  return absl::OkStatus();
}

absl::StatusOr<int64_t> Catalog::Edit::Save(const Version& next, const Record& record,
                                            WriteSize size) {
  if (!current_ && catalog_.size() >= kMaxCollections) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the server holds ", kMaxCollections, " collections, which is the limit"));
  }
  const auto change = [&](Transaction& transaction) {
    if (!current_) {
      WK_RETURN_IF_ERROR(transaction.CreateCollection(name_, next.kind(), next.settings()));
    } else if (next.settings() != current_->settings()) {
      WK_RETURN_IF_ERROR(transaction.ChangeSettings(name_, next.settings()));
    }
    return record ? record(transaction) : absl::OkStatus();
  };
  return shared_ ? shared_->Commit(change) : catalog_.store_->Write(change, size, interruption_);
}

void Catalog::Edit::Publish(Version next, int64_t sequence) {
  if (shared_) {
    collection_ = shared_->Summary();
    return;
  }
  constexpr size_t kDeadBytesToHurryFor = size_t{4} << 20;
  const bool left_much_dead =
      next.kind() == CollectionKind::kSeries && current_ &&
      next.series().DeadBytes() >= current_->series().DeadBytes() + kDeadBytesToHurryFor;
  const bool changed = sequence != kNoCommit;
  next.sequence = changed ? sequence : current_->sequence;
  if (collection_) {
    collection_->Publish(std::move(next));
  } else {
    collection_ = catalog_.Add(name_, std::move(next));
  }
  if (left_much_dead) catalog_.upkeep_.Wake();
  if (changed) catalog_.listeners_.Tell({.collection = name_, .sequence = sequence});
}

absl::Status Catalog::Edit::Drop() {
  if (!current_) return NoSuchCollection(name_);
  const auto drop = [&](Transaction& transaction) { return transaction.DropCollection(name_); };
  if (shared_) return shared_->Commit(drop).status();
  WK_ASSIGN_OR_RETURN(const int64_t sequence,
                      catalog_.store_->Write(drop, WriteSize::kMedium, interruption_));
  catalog_.Remove(name_);
  catalog_.listeners_.Tell({.collection = name_, .sequence = sequence, .dropped = true});
  return absl::OkStatus();
}

}  // namespace warpkin::server::db
