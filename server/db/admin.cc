#include "server/db/admin.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/kernel/lanes.h"
#include "core/series/validate.h"
#include "server/db/catalog.h"
#include "server/db/errors.h"

namespace warpkin::server::db {

ServerStatus GetStatus(const Context& context) {
  Catalog& catalog = context.catalog();
  return {.threads = catalog.scheduler().threads(),
          .collections =
              context.scope().limited() ? ListLocalCollections(context).size() : catalog.size(),
          .memory_bytes = catalog.budget().Used(),
          .memory_budget_bytes = catalog.budget().limit(),
          .uptime_seconds = catalog.uptime_seconds(),
          .vector_target = core::VectorTarget()};
}

ClusterStatus GetClusterStatus(const Context& context) {
  const Cluster* cluster = context.catalog().cluster();
  return cluster != nullptr ? AskNodes(context, *cluster) : ClusterStatus();
}

int64_t DiskBytes(const Context& context) { return context.catalog().store().DiskBytes(); }

absl::Status Backup(const Context& context, Sink<std::string_view> send) {
  const auto stop = [&context] { return !context.interruption()().ok(); };
  return context.catalog().store().Backup(send, stop);
}

absl::StatusOr<CollectionInfo> CreateCollection(Context& context, const std::string& name,
                                                CollectionKind kind,
                                                const core::Settings& settings) {
  WK_ASSIGN_OR_RETURN(const auto edit, context.catalog().BeginEdit(name, context.interruption()));
  if (edit->current()) {
    return absl::AlreadyExistsError(
        absl::StrCat("there is a collection ", core::Quoted(name), " already"));
  }
  WK_ASSIGN_OR_RETURN(const auto collection, edit->Commit(Version::Empty(kind, settings), {}));
  return collection->Describe();
}

absl::StatusOr<CollectionInfo> GetCollection(const Context& context, const std::string& name) {
  if (const Cluster* cluster = context.catalog().cluster()) {
    WK_ASSIGN_OR_RETURN(const CollectionHead head, cluster->node().ReadHead(context, name));
    return std::move(DescribeOverShards(context, *cluster, {&head, 1}).front());
  }
  WK_ASSIGN_OR_RETURN(const CollectionPtr collection, context.catalog().Get(name));
  return collection->Describe();
}

absl::StatusOr<std::vector<CollectionInfo>> ListCollections(const Context& context) {
  if (const Cluster* cluster = context.catalog().cluster()) {
    WK_ASSIGN_OR_RETURN(auto heads, cluster->node().ReadHeads(context));
    std::erase_if(heads, [&](const auto& head) { return !context.scope().Allows(head.name); });
    return DescribeOverShards(context, *cluster, heads);
  }
  return ListLocalCollections(context);
}

std::vector<CollectionInfo> ListLocalCollections(const Context& context) {
  std::vector<CollectionInfo> infos;
  for (const CollectionPtr& collection : context.catalog().List()) {
    CollectionInfo info = collection->Describe();
    if (context.scope().Allows(info.name)) infos.push_back(std::move(info));
  }
  return infos;
}

absl::Status DropCollection(Context& context, const std::string& name) {
  WK_ASSIGN_OR_RETURN(const auto edit, context.catalog().BeginEdit(name, context.interruption()));
  if (edit->current()) context.WillFree(edit->current()->MemoryBytes());
  return edit->Drop();
}

}  // namespace warpkin::server::db
