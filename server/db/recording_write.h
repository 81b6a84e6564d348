#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "server/db/append_token.h"
#include "server/db/piece.h"
#include "server/db/write.h"

namespace warpkin::server::db {

// Adds points to recordings, and applies the retention. A long stream's pieces are placed in drafts
// of their recordings as they arrive. The pieces of a small write, and those whose place or channel
// order another write could still change, wait until this one has the collection to itself. In a
// cluster all do.
class RecordingWrite final : public Write {
 public:
  // Makes the piece with this index.
  using Make = absl::FunctionRef<absl::StatusOr<Piece>(size_t)>;

  // With `at_end`, pieces without a start go after their recording's last point. A `token` makes
  // the write safe to repeat.
  RecordingWrite(Context& context, WriteTarget target, bool at_end, std::string token);

  // Stages a batch of `count` pieces, refusing what cannot succeed.
  absl::Status Add(size_t count, Make make);

  // Both are known once Commit has returned OK. A repeat stores nothing, and has the first counts.
  const AppendCounts& counts() const { return counts_; }
  bool repeated() const { return repeated_; }

 private:
  struct Draft {
    const std::string& id() const { return recording->metadata().id; }

    core::RecordingPtr stored;  // Null for a new id.
    std::shared_ptr<core::Recording> recording;
    bool anew = false;   // Whether `recording` began empty rather than as `stored`.
    bool whole = false;  // Whether the write sends all of it, rather than points to add.
    int64_t length_before = 0;
    int64_t next_start = 0;
    size_t counted_bytes = 0;
    std::vector<core::PositionRange> filled;
  };

  // A piece with its own copy of the values and times.
  struct WaitingPiece {
    explicit WaitingPiece(Piece borrowing);
    WaitingPiece(const WaitingPiece&) = delete;

    std::vector<double> numbers;
    Piece piece;
  };

  absl::Status Settle(NextVersion& next) override;
  absl::Status Build(NextVersion& next, core::Job& job) const override;
  Reach reach() const override;
  absl::Status Record(Transaction& transaction) const override;
  WriteSize size() const override { return SizeOfWrite(sent_bytes_); }
  std::string_view token() const override { return token_.text(); }

  absl::Status PlaceOrKeep(Piece piece, core::Job& job);
  absl::Status PlaceWaiting(core::Job& job);
  absl::Status Place(const Piece& piece, core::Job& job);
  absl::Status PlaceOne(const Piece& piece, size_t index, const core::RecordingPtr& stored);
  Draft& DraftFor(const Piece& piece, size_t index, const core::RecordingPtr& stored);
  Draft NewDraft(const Piece& piece, size_t index, const core::RecordingPtr& stored) const;
  absl::Status CountMemory();
  void ForgetDrafts();
  absl::Status SettleDrafts(core::Job& job);
  absl::Status SettleDraft(Draft& draft, core::Job& job);

  const bool at_end_;
  AppendToken token_;
  absl::Status refusal_;  // Held back while the write may turn out to be a repeat.
  size_t sent_bytes_ = 0;
  bool must_wait_;
  std::list<WaitingPiece> waiting_;
  size_t waiting_bytes_ = 0;

  std::vector<Draft> drafts_;
  absl::flat_hash_map<std::string_view, size_t>
      draft_indexes_;  // Of the first drafts, by their ids.
  core::Retention retention_of_drafts_;

  // What Settle has decided.
  std::vector<core::RecordingPtr> puts_;
  std::vector<RecordingChange> changes_;
  int64_t more_points_held_ = 0;
  AppendCounts counts_;
  bool repeated_ = false;
};

}  // namespace warpkin::server::db
