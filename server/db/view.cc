#include "server/db/view.h"

#include "common/status_macros.h"
#include "server/db/catalog.h"
#include "server/db/cluster/shard_set.h"
#include "server/db/errors.h"
#include "server/db/local_shard.h"

namespace warpkin::server::db {

absl::StatusOr<View> View::Open(Context& context, const std::string& name) {
  WK_RETURN_IF_ERROR(context.scope().Require(name));
  if (Cluster* cluster = context.catalog().cluster()) {
    WK_ASSIGN_OR_RETURN(CollectionHead head, cluster->node().ReadHead(context, name));
    if (cluster->node().shard().count == 1) {
      if (absl::StatusOr<View> all = OfOwnShard(context, head); all.ok()) {
        all->counts_ = true;
        return all;
      }
    }
    return View(context, nullptr, std::make_unique<ShardSet>(context, *cluster, std::move(head)));
  }
  WK_ASSIGN_OR_RETURN(CollectionPtr collection, context.catalog().Get(name));
  VersionPtr version = collection->Current();
  context.holdings().Add({name, version});
  return View(context,
              std::make_unique<LocalShard>(context, std::move(collection), std::move(version)),
              nullptr);
}

absl::StatusOr<View> View::OfOwnShard(Context& context, CollectionHead head) {
  Cluster& cluster = *context.catalog().cluster();
  WK_ASSIGN_OR_RETURN(Part part, cluster.node().PartAt(context, head.name, head.version));
  context.holdings().Add({head.name, part.version});
  head.kind = part.version->kind();
  head.settings = part.version->settings();
  View view(context, cluster.OwnShard(context, head, std::move(part)), nullptr);
  view.counts_ = false;
  return view;
}

absl::StatusOr<View> View::OfSeries(Context& context, const std::string& name) {
  WK_ASSIGN_OR_RETURN(View view, Open(context, name));
  WK_RETURN_IF_ERROR(RequireKind(name, view.kind(), CollectionKind::kSeries));
  return view;
}

absl::StatusOr<View> View::OfRecordings(Context& context, const std::string& name) {
  WK_ASSIGN_OR_RETURN(View view, Open(context, name));
  WK_RETURN_IF_ERROR(RequireKind(name, view.kind(), CollectionKind::kRecordings));
  return view;
}

View::View(Context& context, std::unique_ptr<LocalShard> shard, std::unique_ptr<ShardSet> shards)
    : context_(context), shard_(std::move(shard)), shards_(std::move(shards)) {}

View::View(View&&) noexcept = default;

View::~View() = default;

CollectionKind View::kind() const {
  return shards_ ? shards_->head().kind : shard_->version().kind();
}

const core::Settings& View::settings() const {
  return shards_ ? shards_->head().settings : shard_->version().settings();
}

size_t View::size() const { return shards_ ? shards_->head().size : shard_->collection_size(); }

int64_t View::points() const { return shards_ ? shards_->head().points : shard_->version().points; }

int64_t View::sequence() const {
  return shards_ ? shards_->head().version.sequence : shard_->version().sequence;
}

absl::Status View::Prefetch(std::span<const std::string_view> ids) const {
  return shards_ ? shards_->Prefetch(ids) : absl::OkStatus();
}

Shard& View::shard() const {
  if (shards_) return *shards_;
  return *shard_;
}

absl::Status View::LoadWhole() const {
  if (shard_) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(Part copy, context_.catalog().node()->WholeAt(context_, shards_->head()));
  context_.WillFree(copy.version->MemoryBytes());
  shard_ =
      std::make_unique<LocalShard>(context_, std::move(copy.collection), std::move(copy.version));
  return absl::OkStatus();
}

core::Corpus View::NewCorpus() const {
  return shards_ ? shards_->NewCorpus() : core::Corpus(shard_->snapshot());
}

void View::Count(const Totals& searches) const {
  if (!counts_) return;
  if (!shards_) {
    shard_->collection().AddToTotals(searches);
  } else if (const CollectionPtr collection = context_.catalog().Find(shards_->head().name)) {
    collection->AddToTotals(searches);
  }
  context_.AddQueries(searches.queries);
}

}  // namespace warpkin::server::db
