#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/report/page.h"
#include "client/report/score_figures.h"

namespace warpkin::report {

// Where a study gets its data, and the one scratch collection that it works in.
class ScratchCollection {
 public:
  // `folder` is laid out like the UCR archive. The scratch collection gets a random name.
  ScratchCollection(const Client& client, ProgressSink progress, std::string folder, uint64_t seed);
  ScratchCollection(const ScratchCollection&) = delete;
  ScratchCollection& operator=(const ScratchCollection&) = delete;
  ~ScratchCollection();

  // The scratch collection.
  const RemoteCollection& remote() const { return remote_; }
  uint64_t seed() const { return seed_; }

  // Refuses a name that is neither a generator's nor that of a set in the folder.
  absl::Status CheckExists(const std::string& set) const;

  // TRAIN and TEST of a set in the folder, or 600 series from the generator of that name. With
  // `vary_lengths`, generated series are from 0.75 to 1.25 times their customary length.
  absl::StatusOr<std::vector<Series>> Read(const std::string& set, bool vary_lengths = false) const;

  // Makes the scratch collection hold just `series`.
  absl::Status Load(std::vector<Series> series, const Settings& settings = {});

  absl::StatusOr<Tuning> Tune() const;

 private:
  absl::Status Clear();
  std::string PathOf(const std::string& set, std::string_view half) const;

  RemoteCollection remote_;
  std::string folder_;
  uint64_t seed_;
  bool loaded_ = false;
};

// One experiment of a study. It adds a section to a page.
struct StudyPart {
  std::string name;
  std::vector<std::string> sets;  // Those that it runs on unless others are named.
  std::function<absl::Status(ScratchCollection&, const std::vector<std::string>&, Page&)> run;
};

}  // namespace warpkin::report
