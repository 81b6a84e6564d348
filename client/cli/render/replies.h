#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/render/json.h"
#include "client/cli/render/table.h"
#include "warpkin/collection.h"
#include "warpkin/evaluation.h"
#include "warpkin/series.h"
#include "warpkin/settings.h"

// The parts that many replies share, as text for people and as fields of an open JSON object.
namespace warpkin::cli {

// In the order of each enum's values.
inline constexpr std::array kNormalizeNames = {"z", "center", "none"};
inline constexpr std::array kLengthsNames = {"resample", "native"};
inline constexpr std::array kSnnKindNames = {"inv", "acos", "ln", "jaccard"};
inline constexpr std::array kCollectionKindNames = {"series", "recordings"};

// Such as "dtw, window 5%".
std::string Describe(const Comparison& comparison);
// Such as "dtw, window 5%, normalize z, length 128".
std::string Describe(const Settings& settings, const std::optional<Snn>& snn = std::nullopt);
// Such as "s 50 over dtw, window 5%; 1.2 MB".
std::string Describe(const Graph& graph);
// Such as "3 recordings".
std::string Contents(const Collection& collection);
// Such as "age=31 site=north".
std::string Describe(const Tags& tags);
// Such as "200 labelled series in 2 classes".
std::string Describe(const Trial& trial);

// Adds a row to a table of facts, if there are names.
void AddChannelNames(Table& facts, const std::vector<std::string>& names);

// Adds "settings".
void WriteSettings(Json& json, const Settings& settings,
                   const std::optional<Snn>& snn = std::nullopt);
// Adds "stats".
void WriteStats(Json& json, const Report& report);
// Adds "tags".
void WriteTags(Json& json, const Tags& tags);
void WriteTrial(Json& json, const Trial& trial);
void WriteGraph(Json& json, const Graph& graph);
void WriteCollection(Json& json, const Collection& collection);

// How many candidates each stage discarded and left, as indented lines.
std::string RenderFunnel(const Report& report);

}  // namespace warpkin::cli
