#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/knn/search.h"

// Where neighbours come from when a collection is spread over shards.
namespace warpkin::core {

// All the series of a collection, among which neighbours are sought.
struct Corpus {
  // Like core::Search. A hit may be a stand-in, which has only an id and lives as long as the
  // corpus. Hits and stored queries with the same id have the same address.
  using SearchFunction = std::function<absl::StatusOr<std::vector<Answer>>(
      std::span<const Query>, const SearchOptions&, Job&)>;

  Corpus(size_t size, SearchFunction search) : size(size), search(std::move(search)) {}

  // A snapshot that holds the whole collection. It is borrowed.
  Corpus(const Snapshot& snapshot)  // NOLINT(google-explicit-constructor)
      : size(snapshot.size()),
        search([&snapshot](std::span<const Query> queries, const SearchOptions& options, Job& job) {
          return Search(snapshot, queries, options, job);
        }) {}

  size_t size;
  SearchFunction search;
};

// What turns one version of a collection into another. A replaced series is in both lists.
struct SeriesChanges {
  std::vector<std::string> removed;
  std::vector<SeriesPtr> added;
};

// One version of a whole collection, as the neighbour graph of one shard sees it. Thread-safe.
class WholeCollection {
 public:
  // Tells versions apart. A shard's own snapshot cannot, since a write may leave it as it was.
  struct Stamp {
    int64_t sequence = 0;
    int64_t token = 0;
    std::shared_ptr<const void> hold;  // Keeps the changes since then known, for a while.

    bool operator==(const Stamp& other) const {
      return sequence == other.sequence && token == other.token;
    }
  };

  virtual ~WholeCollection() = default;

  virtual Stamp stamp() const = 0;
  virtual size_t size() const = 0;
  virtual Corpus NewCorpus() const = 0;

  // What differs on the other shards from the version `other`, which may be earlier or later.
  // Nothing if that is no longer known, or is too much to send.
  virtual absl::StatusOr<std::optional<SeriesChanges>> ChangesElsewhere(const Stamp& other,
                                                                        Job& job) const = 0;
};

using WholeCollectionPtr = std::shared_ptr<const WholeCollection>;

}  // namespace warpkin::core
