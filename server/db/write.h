#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "server/db/collection_info.h"
#include "server/db/context.h"
#include "server/db/mutation.h"
#include "server/db/version.h"

namespace warpkin::server::db {

// Where a write goes.
struct WriteTarget {
  std::string collection;
  bool create = false;   // Whether to create it if it is missing.
  bool replace = false;  // Whether other content under the same id may be replaced.

  // Lays the settings that the write asks for over the given ones.
  std::function<absl::StatusOr<core::Settings>(const core::Settings&)> ask_settings;
  // Words for the first setting in which the first argument differs from the second, or "".
  std::function<std::string(const core::Settings&, const core::Settings&)> describe_difference;
};

struct WriteResult {
  CollectionInfo collection;
  bool created = false;
};

// An atomic write: Begin, add any number of batches, and Commit. The batches are staged in memory,
// under no lock, so a slow client holds up nobody.
class Write : public Mutation {
 public:
  Write(const Write&) = delete;
  Write& operator=(const Write&) = delete;

  // Refuses a target that is missing, of the other kind, or has other settings.
  absl::Status Begin();

  // Waits for the collection's other writers, and then stores all that was staged, or nothing.
  absl::StatusOr<WriteResult> Commit();

  absl::Status Apply(NextVersion& next) final;
  WriteSize size() const override { return SizeOfWrite(share_.bytes()); }

  // The order that named channels are put into. Empty until a batch has named them.
  const core::ChannelNames& channel_order() const { return channel_order_; }

 protected:
  Write(Context& context, CollectionKind kind, WriteTarget target);
  ~Write();

  // The two halves of Apply, and so both may be called again. Settle decides what changes; by then
  // base() has the latest settings and recordings, and `next` finds the latest series.
  virtual absl::Status Settle(NextVersion& next) = 0;
  // Sets `next` to base() with those changes.
  virtual absl::Status Build(NextVersion& next, core::Job& job) const = 0;

  // A collection that resamples and has no length yet gets this one.
  void PreferLength(int length) { preferred_length_ = length; }

  // Takes the collection's order of channels, or else `names`. `subject` starts any message.
  absl::Status ChooseChannelOrder(const core::ChannelNames& names, int channels,
                                  std::string_view subject);
  void SetChannelOrder(const core::ChannelNames& order) { channel_order_ = order; }

  // Call it before staging each batch, outside a compute slot.
  absl::Status ReclaimRoom() const;

  Context& context() const { return context_; }
  const WriteTarget& target() const { return target_; }
  const Version& base() const { return base_; }

  // The memory that the staged data takes, and the share of the budget that pays for it.
  size_t staged_bytes() const { return staged_bytes_; }
  void AddStagedBytes(size_t bytes) {
    staged_bytes_ += bytes;
    context_.holdings().staged_bytes = staged_bytes_;
  }
  MemoryBudget::Share& share() { return share_; }

 private:
  // The version that the write starts from: `current` if the target agrees with it, or an empty one
  // if `current` is null and the target asks to create the collection.
  absl::StatusOr<Version> BaseFor(const Version* current) const;

  Context& context_;
  const CollectionKind kind_;
  const WriteTarget target_;
  VersionPtr begun_at_;  // Until the commit, `base_` shares its memory.
  Version base_;
  bool created_ = false;
  core::ChannelNames channel_order_;
  int preferred_length_ = 0;
  size_t staged_bytes_ = 0;
  MemoryBudget::Share share_;
};

}  // namespace warpkin::server::db
