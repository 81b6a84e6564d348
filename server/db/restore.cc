#include "server/db/restore.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/db/catalog.h"
#include "server/db/compaction.h"
#include "server/db/node.h"
#include "server/db/series_write.h"
#include "server/store/shared_store.h"
#include "server/store/sqlite/backup_file.h"

namespace warpkin::server::db {

class Restoration {
 public:
  Restoration(Context& context, const RestoreOptions& options, BackupFile& file)
      : context_(context), catalog_(context.catalog()), options_(options), file_(file) {}

  absl::StatusOr<std::vector<CollectionInfo>> Run() {
    WK_RETURN_IF_ERROR(Choose());
    WK_RETURN_IF_ERROR(catalog_.node() != nullptr ? IntoCluster() : IntoOneServer());
    return std::move(restored_);
  }

 private:
  struct Chosen {
    std::string name_in_file;
    StoredCollection collection;
    bool replaces = false;
    std::vector<AppendReceipt> receipts;
  };

  absl::Status Choose() {
    for (StoredCollection& collection : file_.collections()) {
      const std::string name = collection.name;
      if (!options_.only.empty() && name != options_.only) continue;
      if (!options_.rename_to.empty()) collection.name = options_.rename_to;
      WK_RETURN_IF_ERROR(ValidateName(collection.name));
      // A watch's cursor may be ahead of the backup, and must not pass for one of this collection.
      collection.settings = Version::Empty(collection.kind, collection.settings).settings();
      chosen_.push_back({name, std::move(collection)});
    }
    if (options_.only.empty() || !chosen_.empty()) return absl::OkStatus();
    return absl::NotFoundError("the backup has no collection " + core::Quoted(options_.only));
  }

  // Call it for each in turn, once its writers are shut out.
  absl::Status Claim(Chosen& chosen, bool exists) {
    chosen.replaces = exists;
    if (exists && !options_.replace) {
      return absl::AlreadyExistsError(
          absl::StrCat("there is a collection ", core::Quoted(chosen.collection.name),
                       " already, so nothing was restored; restore with replace to overwrite it"));
    }
    if (exists || catalog_.size() + ++added_ <= kMaxCollections) return absl::OkStatus();
    return absl::ResourceExhaustedError(absl::StrCat(
        "the server would hold more than the limit of ", kMaxCollections, " collections"));
  }

  size_t BytesAtOnce() const { return catalog_.budget().limit() / 8; }

  static absl::Status Create(const Chosen& chosen, Transaction& transaction) {
    const StoredCollection& collection = chosen.collection;
    if (chosen.replaces) WK_RETURN_IF_ERROR(transaction.DropCollection(collection.name));
    return transaction.CreateCollection(collection.name, collection.kind, collection.settings);
  }

  absl::Status Put(const std::string& name, const StoredCollection& some,
                   std::span<const AppendReceipt> receipts, Transaction& transaction) const {
    WK_RETURN_IF_ERROR(PutInSlices(name, some.series, context_.interruption(), transaction));
    for (const auto& one : some.recordings) {
      WK_RETURN_IF_ERROR(context_.interruption()());
      WK_RETURN_IF_ERROR(transaction.PutRecording(name, *one));
    }
    for (const auto& receipt : receipts) WK_RETURN_IF_ERROR(transaction.PutReceipt(name, receipt));
    return absl::OkStatus();
  }

  // The contents pass through this node in parts, so they need not fit it.
  absl::Status IntoCluster() {
    WK_ASSIGN_OR_RETURN(const auto scratch, context_.Scratch(BytesAtOnce()));
    WK_ASSIGN_OR_RETURN(const auto transaction,
                        catalog_.node()->store().Begin(context_.interruption()));
    for (Chosen& chosen : chosen_) {
      WK_ASSIGN_OR_RETURN(const auto head, transaction->Head(chosen.collection.name));
      WK_RETURN_IF_ERROR(Claim(chosen, head.has_value()));
    }
    for (const Chosen& chosen : chosen_) {
      const std::string& name = chosen.collection.name;
      WK_RETURN_IF_ERROR(Create(chosen, *transaction));
      const auto send = [&](const StoredCollection& some) {
        WK_RETURN_IF_ERROR(Put(name, some, {}, *transaction));
        return transaction->Head(name).status();  // So that the transaction lets go of them.
      };
      WK_ASSIGN_OR_RETURN(const auto receipts,
                          file_.Read(chosen.name_in_file, BytesAtOnce(), send));
      WK_RETURN_IF_ERROR(Put(name, {}, receipts, *transaction));
      WK_ASSIGN_OR_RETURN(const auto head, transaction->Head(name));
      restored_.push_back(CollectionInfo::Of(head.value()));
    }
    context_.WillFree(BytesAtOnce());
    return transaction->Commit().status();
  }

  absl::Status IntoOneServer() {
    WK_RETURN_IF_ERROR(ReclaimGrantedRoom(catalog_, context_.interruption()));
    std::vector<std::unique_ptr<Catalog::Edit>> edits;
    for (Chosen& chosen : chosen_) {
      WK_ASSIGN_OR_RETURN(edits.emplace_back(),
                          catalog_.BeginEdit(chosen.collection.name, context_.interruption()));
      WK_RETURN_IF_ERROR(Claim(chosen, edits.back()->current() != nullptr));
      if (chosen.replaces) context_.WillFree(edits.back()->current()->MemoryBytes());
    }
    MemoryBudget::Share share(catalog_.budget(), MemoryBudget::Use::kData);
    std::vector<Version> versions;
    for (Chosen& chosen : chosen_) {
      WK_ASSIGN_OR_RETURN(Version version, Load(chosen, share));
      versions.push_back(std::move(version));
    }
    const auto change = [&](Transaction& transaction) {
      for (const Chosen& chosen : chosen_) {
        WK_RETURN_IF_ERROR(Create(chosen, transaction));
        WK_RETURN_IF_ERROR(
            Put(chosen.collection.name, chosen.collection, chosen.receipts, transaction));
      }
      return absl::OkStatus();
    };
    WK_ASSIGN_OR_RETURN(
        const int64_t sequence,
        catalog_.store().Write(change, SizeOfWrite(share.bytes()), context_.interruption()));
    share.Set(0);
    for (size_t i = 0; i < chosen_.size(); ++i) {
      const std::string& name = chosen_[i].collection.name;
      versions[i].sequence = sequence;
      restored_.push_back(catalog_.Add(name, std::move(versions[i]))->Describe());
      catalog_.listeners().Tell({.collection = name, .sequence = sequence});
    }
    return absl::OkStatus();
  }

  // Reads all of a collection into `chosen`, and indexes it.
  absl::StatusOr<Version> Load(Chosen& chosen, MemoryBudget::Share& share) {
    StoredCollection& all = chosen.collection;
    absl::flat_hash_set<std::string_view> ids;
    const auto keep = [&](const StoredCollection& some) {
      size_t bytes = 0;
      for (const core::SeriesPtr& series : some.series) {
        ids.insert(all.series.emplace_back(series)->id);
        const int compared = all.settings.ComparedLength(series->values.length());
        bytes += core::Snapshot::MemoryBytesToAdd(*series, compared);
      }
      for (const core::RecordingPtr& recording : some.recordings) {
        ids.insert(all.recordings.emplace_back(recording)->metadata().id);
        bytes += recording->MemoryBytes();
      }
      return share.Resize(share.bytes() + bytes);
    };
    WK_ASSIGN_OR_RETURN(chosen.receipts, file_.Read(chosen.name_in_file, BytesAtOnce(), keep));
    if (ids.size() != all.series.size() + all.recordings.size()) {
      return absl::InvalidArgumentError("the backup has an id twice in " + core::Quoted(all.name));
    }
    return context_.Compute([&](core::Job& job) {
      return Version::Index(all, job, catalog_.budget().segment_bytes());
    });
  }

  Context& context_;
  Catalog& catalog_;
  const RestoreOptions& options_;
  BackupFile& file_;
  std::vector<Chosen> chosen_;  // In order of name, in which they are locked.
  size_t added_ = 0;
  std::vector<CollectionInfo> restored_;
};

absl::StatusOr<std::vector<CollectionInfo>> Restore(
    Context& context, const RestoreOptions& options,
    absl::FunctionRef<absl::StatusOr<std::string_view>()> source) {
  if (!options.rename_to.empty()) {
    if (options.only.empty()) return absl::InvalidArgumentError("a new name needs one collection");
    WK_RETURN_IF_ERROR(ValidateName(options.rename_to));
  }
  WK_ASSIGN_OR_RETURN(const auto file, BackupFile::Receive(context.catalog().store().ScratchPlace(),
                                                           source, context.interruption()));
  return Restoration(context, options, *file).Run();
}

}  // namespace warpkin::server::db
