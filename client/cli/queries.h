#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "client/cli/console.h"
#include "client/cli/flags.h"
#include "client/formats/files.h"
#include "warpkin/series.h"

namespace warpkin::cli {

// A query as its answer presents it.
struct NamedQuery {
  std::string name;
  std::string label;
  Query query;  // Empty unless Queries::KeepValues was called.
};

// The queries that a command line names: stored ids, then values, then the series of files, which
// are streamed. One thread may call Next while another calls Answered.
class Queries {
 public:
  // --query and --values.
  void DeclareOutside(Flags& flags);
  // The flags that say how to read files. They are many, so declare them last.
  void DeclareReading(Flags& flags);
  // Stored series, under the option or positional argument `name`.
  Flag& DeclareStored(Flags& flags, std::string name, std::string help);

  bool empty() const { return ids_.empty() && values_.empty() && paths_.empty(); }

  // Refuses a command line without queries.
  absl::Status Require() const;

  void KeepValues() { keep_values_ = true; }
  // Has the server judge the error rate of the queries that have labels.
  void SendLabels() { send_labels_ = true; }

  // Whether a call that ended with `status` answered every query, and only refuses their error
  // rate.
  bool RefusesOnlyErrorRate(const absl::Status& status) const;

  absl::StatusOr<std::optional<Query>> Next();
  Source<Query> AsSource() {
    return [this] { return Next(); };
  }

  // The oldest query from Next that was not yet answered. Also shows the progress.
  NamedQuery Answered(Console& console);

  // Reads every query with its values, or only the first `limit`.
  absl::StatusOr<std::vector<NamedQuery>> ReadAll(Console& console, size_t limit = SIZE_MAX);

  // Tells what reading the files changed or passed over. Call it after the last Next.
  void Warn(Console& console) const;

 private:
  Query Remember(std::string name, std::string label, Query query);

  std::vector<std::string> ids_;
  std::vector<Values> values_;
  std::vector<std::string> paths_;
  formats::FileOptions file_options_;
  bool keep_values_ = false;
  bool send_labels_ = false;

  size_t ids_taken_ = 0;
  size_t values_taken_ = 0;
  bool all_taken_ = false;
  formats::Files<Series> files_{paths_, file_options_};

  mutable absl::Mutex mutex_;
  std::deque<NamedQuery> unanswered_ ABSL_GUARDED_BY(mutex_);
  uint64_t answered_ ABSL_GUARDED_BY(mutex_) = 0;
  double share_read_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace warpkin::cli
