#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/db/append_token.h"
#include "server/db/piece.h"
#include "server/db/write.h"

namespace warpkin::server::db {

// Adds points to recordings. Each piece is placed in a draft of its recording as it arrives. Pieces
// whose place or channel order another write could still change wait instead, until this one has
// the collection to itself.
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
    core::RecordingPtr stored;  // Null for a new id.
    bool anew = false;          // Whether `recording` began empty rather than as `stored`.
    core::Recording recording;
    bool whole = false;  // Whether the write sends all of it, rather than points to add.
    int64_t next_start = 0;
    size_t counted_bytes = 0;
    bool changed = true;
  };

  // A piece with its own copy of the values and times.
  struct WaitingPiece {
    explicit WaitingPiece(Piece borrowing);
    WaitingPiece(const WaitingPiece&) = delete;
    size_t MemoryBytes() const;

    std::vector<double> values;
    std::vector<double> times;
    Piece piece;
  };

  absl::Status Settle(NextVersion& next) override;
  absl::Status Build(NextVersion& next, core::Job& job) const override;
  Reach reach() const override;
  absl::Status Record(Transaction& transaction) const override;
  std::string_view token() const override { return token_.text(); }

  absl::Status PlaceOrKeep(Piece piece);
  absl::Status Place(const Piece& piece);
  Draft& DraftFor(const Piece& piece);
  Draft NewDraft(const Piece& piece) const;
  void Rewind();
  absl::Status SettleDrafts(core::Job& job);
  absl::Status SettleDraft(Draft& draft, core::Job& job);

  const bool at_end_;
  AppendToken token_;
  absl::Status refusal_;  // Held back while the write may turn out to be a repeat.
  std::map<std::string, Draft> drafts_;
  // What a small write had staged when it first settled.
  std::optional<std::pair<std::map<std::string, Draft>, core::ChannelNames>> staged_;
  std::list<WaitingPiece> waiting_;
  size_t waiting_bytes_ = 0;
  AppendCounts counts_;
  bool repeated_ = false;
};

}  // namespace warpkin::server::db
