#pragma once

#include <chrono>
#include <memory>

namespace warpkin::server::db {

// A call reads one version to its end, and a neighbour graph catches up from the one that it has.
inline constexpr std::chrono::hours kLongestCallHold{6};
inline constexpr std::chrono::hours kLongestGraphHold{1};

// How far back the work on a node may need the store's versions. Copies share their holds.
// Thread-safe.
class VersionHolds {
 public:
  // It holds while any copy lives, and may outlive this.
  using Hold = std::shared_ptr<const void>;

  VersionHolds();

  // Holds the versions from now on, but none that was replaced more than `longest` ago.
  Hold Add(std::chrono::seconds longest) const;

  // Versions that were replaced up to this long ago are held.
  double Seconds() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace warpkin::server::db
