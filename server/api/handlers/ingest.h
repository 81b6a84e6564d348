#pragma once

#include <string>

#include "common/status_macros.h"
#include "server/api/call.h"
#include "server/api/encode.h"
#include "warpkin/v1/collections.pb.h"

namespace warpkin::server::handlers {

// The memory from which a write counts as large.
inline constexpr size_t kLargeWriteBytes = size_t{16} << 20;

// The version that a write starts from: `current` if `options` agree with it, or an empty one if
// `current` is null and they ask to create the collection.
absl::StatusOr<Version> BaseOfWrite(const std::string& name, const v1::WriteOptions& options,
                                    StoredKind kind, const Version* current);

absl::Status NeverCommitted();

// Serves an atomic stream of writes. The stream is gathered in memory, under no lock, so a slow
// client holds up nobody. A Staging has:
//   kKind                          the kind of collection
//   Staging(call, first_request)
//   Add(request, base)             takes one message, refusing what cannot succeed against `base`
//   Settle(base, response)         decides what changes; `base` may be newer than it was for Add
//   channel_names()                those that the write gives a collection without any
//   Build(base, job)               the version with those changes
//   Record(name, transaction)      stores them, perhaps while Build runs
template <class Staging, class Request, class Response>
absl::Status Ingest(Call& call, Reader<Request> read, Response& response) {
  Request request;
  WK_ASSIGN_OR_RETURN(bool open, read(request));
  if (!open) return NeverCommitted();
  const std::string name = request.collection();
  const v1::WriteOptions options = request.options();
  const CollectionPtr existing = call.catalog().Find(name);
  WK_ASSIGN_OR_RETURN(Version base, BaseOfWrite(name, options, Staging::kKind,
                                                existing ? existing->Current().get() : nullptr));
  Staging staging(call, request);
  while (open) {
    WK_RETURN_IF_ERROR(staging.Add(request, base));
    if (request.commit()) break;
    WK_ASSIGN_OR_RETURN(open, read(request));
  }
  if (!open) return NeverCommitted();
  WK_ASSIGN_OR_RETURN(open, read(request));
  if (open)
    return absl::InvalidArgumentError(
        "nothing was written: only the last message may set `commit`");

  WK_ASSIGN_OR_RETURN(const auto edit, call.catalog().BeginEdit(name, call.interruption()));
  WK_ASSIGN_OR_RETURN(base, BaseOfWrite(name, options, Staging::kKind, edit->current()));
  WK_RETURN_IF_ERROR(staging.Settle(base, response));
  if (!staging.channel_names().empty()) {
    WK_ASSIGN_OR_RETURN(base, base.WithChannelNames(staging.channel_names()));
  }
  const auto build = [&] {
    return call.Compute([&](core::Job& job) { return staging.Build(base, job); });
  };
  const auto record = [&](Transaction& transaction) { return staging.Record(name, transaction); };
  CollectionPtr collection;
  if (call.churned_bytes >= kLargeWriteBytes) {
    WK_ASSIGN_OR_RETURN(collection, edit->CommitLarge(base, build, record));
  } else {
    WK_ASSIGN_OR_RETURN(const Version next, build());
    WK_ASSIGN_OR_RETURN(collection, edit->Commit(next, record));
  }
  response.set_created(edit->current() == nullptr);
  Encode(*collection, *response.mutable_collection());
  return absl::OkStatus();
}

}  // namespace warpkin::server::handlers
