#include "server/db/write.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "core/series/validate.h"
#include "server/db/catalog.h"
#include "server/db/compaction.h"
#include "server/db/errors.h"

namespace warpkin::server::db {

Write::Write(Context& context, CollectionKind kind, WriteTarget target)
    : context_(context),
      kind_(kind),
      target_(std::move(target)),
      base_(Version::Empty(kind, {})),
      share_(context.catalog().budget(), MemoryBudget::Use::kData) {
  context.set_traffic(core::Traffic::kWrites);
}

// Staging leaves about as much free memory behind as it took, whether or not the write commits.
Write::~Write() { context_.WillFree(staged_bytes_); }

absl::Status Write::Begin() {
  WK_RETURN_IF_ERROR(ValidateName(target_.collection));
  WK_RETURN_IF_ERROR(context_.scope().Require(target_.collection));
  WK_ASSIGN_OR_RETURN(
      begun_at_, context_.catalog().BaseForStaging(target_.collection, context_.interruption()));
  context_.holdings().Add({target_.collection, begun_at_});
  WK_ASSIGN_OR_RETURN(base_, BaseFor(begun_at_.get()));
  return absl::OkStatus();
}

absl::Status Write::ReclaimRoom() const {
  return ReclaimGrantedRoom(context_.catalog(), context_.interruption());
}

absl::StatusOr<WriteResult> Write::Commit() {
  begun_at_.reset();
  WK_RETURN_IF_ERROR(ReclaimRoom());
  WK_ASSIGN_OR_RETURN(
      const CollectionPtr collection,
      context_.catalog().Commit(target_.collection, *this, context_.interruption()));
  share_.Set(0);  // The collection's share pays for it now.
  return WriteResult{.collection = collection->Describe(), .created = created_};
}

absl::Status Write::Apply(NextVersion& next) {
  created_ = next.version() == nullptr;
  WK_ASSIGN_OR_RETURN(base_, BaseFor(next.version()));
  if (preferred_length_ > 0 && base_.settings().length == 0 &&
      base_.settings().lengths == core::Lengths::kResample) {
    core::Settings settings = base_.settings();
    settings.length = preferred_length_;
    base_ = Version::Empty(kind_, settings);
  }
  WK_RETURN_IF_ERROR(Settle(next));
  if (!channel_order_.empty()) {
    WK_ASSIGN_OR_RETURN(base_, base_.WithChannelNames(channel_order_));
  }
  return context_.Compute([&](core::Job& job) { return Build(next, job); });
}

absl::Status Write::ChooseChannelOrder(const core::ChannelNames& names, int channels,
                                       std::string_view subject) {
  channel_order_ = base_.settings().channel_names;
  if (!channel_order_.empty()) return absl::OkStatus();
  channel_order_ = names;
  return core::ValidateChannelNames(names, channels, subject);
}

absl::StatusOr<Version> Write::BaseFor(const Version* current) const {
  const std::string& name = target_.collection;
  if (current == nullptr) {
    if (!target_.create) return NoSuchCollection(name);
    WK_ASSIGN_OR_RETURN(const core::Settings settings, target_.ask_settings({}));
    return Version::Empty(kind_, settings);
  }
  WK_RETURN_IF_ERROR(RequireKind(name, current->kind(), kind_));
  WK_ASSIGN_OR_RETURN(const core::Settings asked, target_.ask_settings(current->settings()));
  WK_ASSIGN_OR_RETURN(Version base, current->WithChannelNames(asked.channel_names));
  const std::string has = target_.describe_difference(base.settings(), asked);
  if (has.empty()) return base;
  return absl::FailedPreconditionError(
      absl::StrCat("the collection ", core::Quoted(name), " has ", has, ", and the write asks for ",
                   target_.describe_difference(asked, base.settings()),
                   "; leave the setting out or use another collection"));
}

}  // namespace warpkin::server::db
