#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/store/store.h"

namespace warpkin::server {

// What a store holds, for comparing: a line of text for each "collection" and "collection/id".
using Summary = std::map<std::string, std::string>;

void Summarize(const StoredCollection& collection, Summary& summary);
absl::StatusOr<Summary> LoadSummary(Store& store);

core::SeriesPtr MakeSeries(std::string id, size_t points, double first = 0);

// What a store should hold. Cheap to copy.
class Model {
 public:
  // Makes a few random changes of any kind, and returns the transaction that does the same.
  // One series in `large_one_in` takes more than a mebibyte; 0 means none.
  std::function<absl::Status(Transaction&)> Change(std::mt19937& random, int large_one_in = 0);

  Summary summary() const;

 private:
  std::map<std::string, StoredCollection> collections_;
};

}  // namespace warpkin::server
