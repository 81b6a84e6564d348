#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/snn/corpus.h"
#include "server/db/types.h"

// Lets the engine's SNN code, which tells series apart by address, work on answers from shards.
namespace warpkin::server::db {

// One series for each id, with nothing but the id.
class StandIns {
 public:
  const core::Series* For(std::string_view id);

  // The engine's form of queries, in which a stored series is its stand-in. It borrows the values.
  std::vector<core::Query> ForEngine(Queries queries);

 private:
  std::deque<core::Series> series_;
  absl::flat_hash_map<std::string_view, const core::Series*> by_id_;
};

// Searches all shards. It is called outside a compute slot.
using SearchShards = std::function<absl::StatusOr<std::vector<Answer>>(
    Queries, const core::SearchOptions&, const core::Interruption&)>;

core::Corpus CorpusOf(size_t size, SearchShards search, std::shared_ptr<StandIns> stand_ins);

}  // namespace warpkin::server::db
