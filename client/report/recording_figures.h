#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/report/line_chart.h"
#include "warpkin/client.h"

// Figures of subsequences in their recordings. They fetch the points that they draw.
namespace warpkin::report {

inline constexpr int kPictureWidth = 1'020;
inline constexpr int kCloseUpColumns = 3;
inline constexpr size_t kMostCloseUps = 6;  // Ranks below this have a colour of their own.

struct Mark {
  const Match* match = nullptr;
  size_t rank = 0;     // From 0. The marks of one motif share theirs.
  bool minor = false;  // Drawn lower, as a motif's other occurrences are.
};

struct Marks {
  std::string_view noun;  // Such as "match".
  std::string_view plural;
  Settings settings;
  std::vector<Mark> all;  // By rank.
};

// One channel of what a subsequence was compared with.
struct Overlaid {
  std::string name;
  std::span<const double> values;
  int channel = 0;
};

// Its time if it has one, and otherwise its position.
std::string SpellStart(const Match& match);

// The first few recordings that hold marks, each with its marks shaded.
absl::StatusOr<std::vector<Figure>> DrawOverviews(const Client& client, std::string_view collection,
                                                  const Marks& marks);

// A mark among the points around it, under `other` at its own level and size.
absl::StatusOr<LineChart> CloseUp(const Client& client, std::string_view collection,
                                  const Marks& marks, const Mark& mark, const Overlaid& other);

}  // namespace warpkin::report
