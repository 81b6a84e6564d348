#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/db/context.h"
#include "server/db/types.h"

namespace warpkin::server::db {

class LocalShard;
class Shard;

// One version of a collection, which it keeps alive for one caller. Every read starts from one.
class View {
 public:
  // The latest version. NOT_FOUND if there is no such collection.
  static absl::StatusOr<View> Open(Context& context, const std::string& name);

  // The same, and FAILED_PRECONDITION for a collection of the other kind.
  static absl::StatusOr<View> OfSeries(Context& context, const std::string& name);
  static absl::StatusOr<View> OfRecordings(Context& context, const std::string& name);

  View(View&&) noexcept;
  ~View();

  CollectionKind kind() const;
  const core::Settings& settings() const;
  size_t size() const;       // Series or recordings.
  int64_t points() const;    // Their lengths as written, summed.
  int64_t sequence() const;  // It holds the collection's commits up to this number.

  // The rest is for the database's own use.

  Context& context() const { return context_; }
  Shard& shard() const;

  // All of the collection in this process, for the jobs that compare every series with every other.
  LocalShard& whole() const { return *shard_; }

  // Adds results with `stats` and `seconds` to the totals of the collection and of the caller.
  template <class Results>
  void CountEach(const Results& results) const {
    Totals totals{results.size()};
    for (const auto& result : results) {
      totals.stats += result.stats;
      totals.seconds += result.seconds;
    }
    Count(totals);
  }
  void Count(const Totals& searches) const;

 private:
  View(Context& context, std::unique_ptr<LocalShard> shard);

  Context& context_;
  std::unique_ptr<LocalShard> shard_;
};

}  // namespace warpkin::server::db
