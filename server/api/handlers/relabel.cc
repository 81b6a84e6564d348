// Changing labels and tags.
#include "server/db/relabel.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/api/decode.h"
#include "server/api/handlers/handlers.h"
#include "server/api/handlers/write.h"
#include "server/db/filter_size.h"

namespace warpkin::server::handlers {
namespace {

absl::StatusOr<db::LabelChange> DecodeChange(const v1::LabelChange& wire) {
  const std::string subject = wire.id().empty() ? "*" : wire.id();
  WK_ASSIGN_OR_RETURN(core::Metadata given, DecodeMetadata(subject, wire.label(), wire.tags()));
  if (std::cmp_greater(wire.remove_tags_size(), db::kMaxFilterValues)) {
    return absl::InvalidArgumentError(
        absl::StrCat("a change removes at most ", db::kMaxFilterValues, " tags"));
  }
  db::LabelChange change{.id = wire.id(),
                         .tags = std::move(given.tags),
                         .remove_tags = {wire.remove_tags().begin(), wire.remove_tags().end()},
                         .clear_tags = wire.clear_tags()};
  if (wire.has_label()) change.label = wire.label();
  std::ranges::sort(change.remove_tags);
  return change;
}

}  // namespace

absl::Status Relabel(Call& call, Reader<v1::RelabelRequest> read, v1::RelabelResponse& response) {
  v1::RelabelRequest request;
  WK_RETURN_IF_ERROR(ReadBeforeCommit(read, request));
  std::optional<core::Filter> filter;
  if (request.has_filter()) {
    WK_ASSIGN_OR_RETURN(filter, FilterOf(request));
  }
  db::Relabel relabel(call, request.collection(), std::move(filter), request.ignore_missing());
  const auto decode = [&](size_t i) { return DecodeChange(request.changes(static_cast<int>(i))); };
  const auto add = [&] { return relabel.Add(request.changes_size(), decode); };
  WK_RETURN_IF_ERROR(AddUntilCommit(read, request, add));
  WK_ASSIGN_OR_RETURN(const db::RelabelCounts counts, relabel.Commit());
  response.set_changed(counts.changed);
  response.set_unchanged(counts.unchanged);
  response.set_missing(counts.missing);
  return absl::OkStatus();
}

}  // namespace warpkin::server::handlers
