#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "server/store/store.h"
#include "tests/server/store/model.h"

// A rescue from a damaged log of appends keeps the recordings, without their latest changes.
namespace warpkin::server {

using RecordingsByKey = std::map<std::string, core::RecordingPtr>;  // Keyed like a Summary.

inline RecordingsByKey LoadRecordings(Store& store) {
  RecordingsByKey all;
  const auto take = [&](const StoredCollection& collection) {
    for (const core::RecordingPtr& recording : collection.recordings) {
      all[collection.name + "/" + recording->metadata().id] = recording;
    }
    return absl::OkStatus();
  };
  EXPECT_EQ(store.Load(take, nullptr), absl::OkStatus());
  return all;
}

// It may lack points at the end and values in gaps, and hold some that have expired since.
inline void ExpectEarlierState(const core::Recording& rescued, const core::Recording& latest) {
  EXPECT_EQ(rescued.metadata().label, latest.metadata().label);
  EXPECT_EQ(rescued.metadata().tags, latest.metadata().tags);
  ASSERT_LE(rescued.first(), latest.first());
  ASSERT_LE(rescued.length(), latest.length());
  const auto shared = static_cast<int>(rescued.length() - latest.first());
  if (shared <= 0) return;
  const auto same_or_gap = [](double kept, double right) {
    return kept == right || std::isnan(kept);
  };
  EXPECT_TRUE(std::ranges::equal(rescued.Read(latest.first(), shared).data,
                                 latest.Read(latest.first(), shared).data, same_or_gap));
  EXPECT_EQ(rescued.ReadTimes(latest.first(), shared), latest.ReadTimes(latest.first(), shared));
}

// Checks the recordings of each collection that `reports` says has lost appends. Then takes those
// reports out, and puts that collection's entries in `rest` back as `expected` has them.
inline void CheckLostAppends(Store& rescued, const RecordingsByKey& latest, const Summary& expected,
                             std::vector<std::string>& reports, Summary& rest) {
  const RecordingsByKey kept = LoadRecordings(rescued);
  for (const auto& [name, settings] : expected) {
    const std::string of_collection = " of collection \"" + name + '"';
    const auto is_about_log = [&](const std::string& report) {
      return report.ends_with("of the latest appends" + of_collection);
    };
    if (std::erase_if(reports, is_about_log) == 0) continue;
    std::erase_if(reports, [&](const std::string& report) {
      return report.starts_with("the points from position") && report.ends_with(of_collection);
    });
    rest.at(name) = settings;  // It has a new incarnation.
    for (const auto& [key, recording] : kept) {
      if (!key.starts_with(name + "/")) continue;
      ExpectEarlierState(*recording, *latest.at(key));
      rest.at(key) = expected.at(key);
    }
  }
}

}  // namespace warpkin::server
