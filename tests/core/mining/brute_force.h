#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/mining/anomalies.h"
#include "core/mining/motifs.h"
#include "core/pairwise/pairs.h"
#include "core/subsequence/profile.h"
#include "tests/core/samples.h"

// Motifs and anomalies by their definitions, from the distances of all pairs.
namespace warpkin::core::brute_force {

inline std::string Spelled(const Item& item) {
  return absl::StrFormat("%s@%d", item.metadata().id, item.start);
}

inline std::vector<std::string> Spelled(const std::vector<Motif>& motifs) {
  std::vector<std::string> lines;
  for (const Motif& motif : motifs) {
    lines.push_back(
        absl::StrFormat("%s %s %a", Spelled(motif.a), Spelled(motif.b), motif.distance));
    for (const auto& [item, distance] : motif.occurrences) {
      lines.push_back(absl::StrFormat("  %s %a", Spelled(item), distance));
    }
  }
  return lines;
}

inline std::vector<std::string> Spelled(const std::vector<Anomaly>& anomalies) {
  std::vector<std::string> lines;
  lines.reserve(anomalies.size());
  for (const auto& [item, neighbor, distance] : anomalies) {
    lines.push_back(absl::StrFormat("%s %s %a", Spelled(item), Spelled(neighbor), distance));
  }
  return lines;
}

// Items in their order, with their values.
struct Listed {
  std::vector<Item> items;
  std::vector<Values> values;
};

inline Listed List(const RecordingSet& set, const Filter& filter, const SearchRange& range,
                   int length) {
  Listed listed;
  for (const RecordingPtr& recording : set.recordings()) {
    if (!filter.Matches(recording->metadata())) continue;
    const auto [first, end] = PointsWithin(*recording, range).value();
    for (int64_t start = first; start + length <= end; ++start) {
      Values values = recording->Read(start, length);
      if (std::ranges::any_of(values.data, [](double value) { return std::isnan(value); }))
        continue;
      listed.items.push_back({.recording = recording.get(), .start = start});
      listed.values.push_back(std::move(values));
    }
  }
  return listed;
}

inline Listed List(const Snapshot& snapshot, const Filter& filter) {
  Listed listed;
  for (const SeriesPtr& series : samples::All(snapshot)) {
    if (!filter.Matches(*series)) continue;
    listed.items.push_back({.series = series.get()});
    listed.values.push_back(series->values);
  }
  return listed;
}

inline bool IsFlat(const Values& values) {
  for (int channel = 0; channel < values.channels; ++channel) {
    const auto [low, high] = std::ranges::minmax(values.view().channel(channel));
    if (low != high) return false;
  }
  return true;
}

// The distances from some items to others, with the bits of a search.
class Table {
 public:
  Table(const Settings& settings, const DiscoveryOptions& options, Listed rows, Listed columns)
      : rows_(std::move(rows)),
        columns_(std::move(columns)),
        spacing_(options.spacing.PointsFor(options.length)) {
    Settings compared = settings;
    if (options.length > 0) compared.lengths = Lengths::kNative;
    distances_ = samples::WithJob([&](Job& job) {
      const auto laid_out =
          DistanceColumns::Create(compared, options.comparison, Views(columns_), job);
      return laid_out.value().Matrix(Views(rows_), job).value();
    });
    for (size_t row = 0; options.length > 0 && row < rows_.items.size(); ++row) {
      if (IsFlat(rows_.values[row])) SetFlatRow(row, settings.normalize, options);
    }
  }

  // The rows must be the columns.
  std::vector<Motif> Motifs(const MotifOptions& options) const {
    const std::vector<Item>& items = rows_.items;
    std::vector<size_t> free;
    for (size_t i = 0; i < items.size(); ++i) {
      if (options.length == 0 || !IsFlat(rows_.values[i])) free.push_back(i);
    }
    std::vector<Motif> motifs;
    while (motifs.size() < options.k) {
      const auto best = Closest(free);
      if (!best) break;
      const Item a = items[best->first];
      const Item b = items[best->second];
      Motif motif{.a = a, .b = b, .distance = At(best->first, best->second)};
      motif.occurrences = Matches(best->first, {a, b}, options.occurrences);
      std::erase_if(motif.occurrences, [&](const ItemMatch& match) {
        return match.distance > options.occurrence_radius.value_or(2 * motif.distance);
      });
      motifs.push_back(motif);
      std::erase_if(free, [&](size_t i) { return Clash(items[i], a) || Clash(items[i], b); });
    }
    return motifs;
  }

  std::vector<Anomaly> Anomalies(const AnomalyOptions& options) const {
    std::vector<Anomaly> ranked;
    for (size_t row = 0; row < rows_.items.size(); ++row) {
      const std::vector<ItemMatch> matches = Matches(row, {rows_.items[row]}, options.neighbor);
      if (matches.size() < options.neighbor) continue;
      ranked.push_back({rows_.items[row], matches.back().item, matches.back().distance});
    }
    std::vector<Anomaly> taken;
    while (taken.size() < options.k && !ranked.empty()) {
      taken.push_back(*std::ranges::min_element(ranked, std::greater(), &Anomaly::distance));
      std::erase_if(ranked, [&](const Anomaly& one) { return Clash(one.item, taken.back().item); });
    }
    return taken;
  }

 private:
  static std::vector<ValuesView> Views(const Listed& listed) {
    std::vector<ValuesView> views(listed.values.size());
    std::ranges::transform(listed.values, views.begin(), &Values::view);
    return views;
  }

  // A scan of recordings has a way of its own with a flat pattern.
  void SetFlatRow(size_t row, Normalize normalize, const DiscoveryOptions& options) {
    const Recording* recording = nullptr;
    std::vector<double> profile;
    for (size_t column = 0; column < columns_.items.size(); ++column) {
      const Item& item = columns_.items[column];
      if (std::exchange(recording, item.recording) != item.recording) {
        profile = samples::WithJob([&](Job& job) {
          return DistanceProfile(*recording, {0, recording->length() - options.length + 1},
                                 rows_.values[row].view(), normalize, options.comparison, job)
              .value()
              .distances;
        });
      }
      distances_[row * columns_.items.size() + column] = profile[item.start];
    }
  }

  double At(size_t row, size_t column) const {
    return distances_[row * columns_.items.size() + column];
  }

  bool Clash(const Item& a, const Item& b) const {
    return a.series == b.series && a.recording == b.recording &&
           std::abs(a.start - b.start) < spacing_;
  }

  std::optional<std::pair<size_t, size_t>> Closest(const std::vector<size_t>& free) const {
    std::optional<std::pair<size_t, size_t>> best;
    double least = HUGE_VAL;
    for (size_t i = 0; i < free.size(); ++i) {
      for (size_t j = i + 1; j < free.size(); ++j) {
        const double distance = At(free[i], free[j]);
        if (distance >= least || Clash(rows_.items[free[i]], rows_.items[free[j]])) continue;
        least = distance;
        best = {free[i], free[j]};
      }
    }
    return best;
  }

  // A row's best columns that clash neither with each other nor with `taken`.
  std::vector<ItemMatch> Matches(size_t row, std::vector<Item> taken, size_t count) const {
    std::vector<ItemMatch> matches;
    while (matches.size() < count) {
      ItemMatch best{.distance = HUGE_VAL};
      for (size_t column = 0; column < columns_.items.size(); ++column) {
        if (At(row, column) >= best.distance) continue;
        const Item& item = columns_.items[column];
        if (std::ranges::any_of(taken, [&](const Item& other) { return Clash(item, other); }))
          continue;
        best = {.item = item, .distance = At(row, column)};
      }
      if (std::isinf(best.distance)) break;
      matches.push_back(best);
      taken.push_back(best.item);
    }
    return matches;
  }

  Listed rows_;
  Listed columns_;
  int64_t spacing_;
  std::vector<double> distances_;
};

}  // namespace warpkin::core::brute_force
