#include "server/db/view.h"

#include "common/status_macros.h"
#include "server/db/catalog.h"
#include "server/db/errors.h"
#include "server/db/local_shard.h"
#include "server/db/node.h"

namespace warpkin::server::db {

absl::StatusOr<View> View::Open(Context& context, const std::string& name) {
  WK_RETURN_IF_ERROR(context.scope().Require(name));
  if (Node* node = context.catalog().node()) {
    WK_ASSIGN_OR_RETURN(const CollectionHead head, node->ReadHead(context, name));
    WK_ASSIGN_OR_RETURN(Part all, node->WholeAt(context, head));
    context.holdings().Add({name, all.version});
    return View(context, std::make_unique<LocalShard>(context, all.collection, all.version));
  }
  WK_ASSIGN_OR_RETURN(CollectionPtr collection, context.catalog().Get(name));
  VersionPtr version = collection->Current();
  context.holdings().Add({name, version});
  return View(context,
              std::make_unique<LocalShard>(context, std::move(collection), std::move(version)));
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

View::View(Context& context, std::unique_ptr<LocalShard> shard)
    : context_(context), shard_(std::move(shard)) {}

View::View(View&&) noexcept = default;

View::~View() = default;

CollectionKind View::kind() const { return shard_->version().kind(); }

const core::Settings& View::settings() const { return shard_->version().settings(); }

size_t View::size() const { return shard_->version().size(); }

int64_t View::points() const { return shard_->version().points; }

int64_t View::sequence() const { return shard_->version().sequence; }

Shard& View::shard() const { return *shard_; }

void View::Count(const Totals& searches) const {
  shard_->collection().AddToTotals(searches);
  context_.AddQueries(searches.queries);
}

}  // namespace warpkin::server::db
