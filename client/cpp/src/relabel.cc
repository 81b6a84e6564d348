// Changing labels and tags.
#include <utility>

#include "client/cpp/src/connection.h"
#include "client/cpp/src/convert.h"
#include "client/cpp/src/fill.h"
#include "common/status_macros.h"

namespace warpkin {
namespace {

void EncodeChange(const LabelChange& change, v1::LabelChange& wire) {
  wire.set_id(change.id);
  if (change.label) wire.set_label(*change.label);
  if (!change.tags.empty()) Encode(change.tags, *wire.mutable_tags());
  wire.mutable_remove_tags()->Add(change.remove_tags.begin(), change.remove_tags.end());
  wire.set_clear_tags(change.clear_tags);
}

absl::StatusOr<RelabelResult> SendChanges(const Connection& connection, v1::RelabelRequest first,
                                          const Source<LabelChange>& changes) {
  const auto fill = [&](v1::RelabelRequest& request) {
    return Fill(changes, {}, *request.mutable_changes(), EncodeChange);
  };
  WK_ASSIGN_OR_RETURN(const v1::RelabelResponse response,
                      connection.Upload(&Connection::Stub::Relabel, std::move(first), fill));
  return RelabelResult{response.changed(), response.unchanged(), response.missing()};
}

}  // namespace

absl::StatusOr<RelabelResult> Client::Relabel(std::string_view collection,
                                              const Source<LabelChange>& changes,
                                              bool ignore_missing) const {
  auto first = RequestFor<v1::RelabelRequest>(collection);
  first.set_ignore_missing(ignore_missing);
  return SendChanges(*connection_, std::move(first), changes);
}

absl::StatusOr<RelabelResult> Client::RelabelWhere(std::string_view collection,
                                                   const Filter& filter,
                                                   const LabelChange& change) const {
  auto first = RequestFor<v1::RelabelRequest>(collection);
  Encode(filter, *first.mutable_filter());
  return SendChanges(*connection_, std::move(first), SourceOf<LabelChange>({change}));
}

}  // namespace warpkin
