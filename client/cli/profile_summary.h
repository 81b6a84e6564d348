#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <string>
#include <vector>

#include "client/base/json.h"
#include "warpkin/recording.h"

namespace warpkin::cli {

// What a distance profile says about the choice of a limit: how many occurrences each would admit.
// An occurrence is a start that beats all others up to a quarter of the pattern's length away.
class ProfileSummary {
 public:
  // Takes the parts of one profile in order.
  void Add(const Profile& part);

  // These need the last part to have been added.
  std::string Render() const;
  void Write(Json& json) const;

 private:
  struct Start {
    int64_t index;
    double distance;
  };
  struct Limit {
    double max_distance;
    uint64_t occurrences;  // Within it.
  };

  void Slide(double distance);
  std::vector<Limit> Limits() const;

  Profile first_;  // Without its points.
  Report report_;
  uint64_t starts_ = 0;
  uint64_t gaps_ = 0;
  double greatest_ = -std::numeric_limits<double>::infinity();
  std::vector<double> occurrences_;  // Their distances; sorted after the last part.

  int64_t radius_ = 0;
  int64_t next_index_ = 0;
  std::deque<Start> unbeaten_;  // Of the last 2 × radius + 1 starts, those that no later one beats.
};

}  // namespace warpkin::cli
