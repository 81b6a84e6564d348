#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "client/cli/flags.h"
#include "warpkin/evaluation.h"
#include "warpkin/series.h"
#include "warpkin/settings.h"

// Flags that several commands take. Each target must outlive the parse.
namespace warpkin::cli {

inline constexpr const char* kSettingsGroup = "Settings";

// The required argument NAME.
Flag& AddCollectionName(Flags& flags, std::string& name);

// A flag for each parameter of a measure.
void AddParameterFlags(Flags& flags, Comparison& comparison);

void AddWindowFlag(Flags& flags, Comparison& comparison);

// Starts the group of settings with --measure and its parameters.
void AddMeasureFlags(Flags& flags, Comparison& comparison);

// Those and --window, to override a collection's.
void AddComparisonFlags(Flags& flags, Comparison& comparison);

// Those and --normalize, --lengths and --length: all that an update can change.
void AddChangeableFlags(Flags& flags, Settings& settings);

// Those and --channels, for a new collection.
void AddSettingsFlags(Flags& flags, Settings& settings);

// Starts a group with --snn and --snn-kind.
void AddSnnFlags(Flags& flags, std::optional<Snn>& snn);

// A flag that takes a filter as text. Several of them must all hold.
Flag& AddConditionFlag(Flags& flags, std::string name, Filter& filter, std::string help);

// That flag as --where.
Flag& AddWhereFlag(Flags& flags, Filter& filter);

// -k and --max-distance. `found` names what is returned, in the plural.
void AddLimitFlags(Flags& flags, std::optional<int64_t>& k, std::optional<double>& max_distance,
                   const std::string& found);

// --exhaustive and --pruning.
void AddPruningFlags(Flags& flags, Pruning& pruning);

// --sample and --seed. What `sample` holds is the default.
void AddSampleFlags(Flags& flags, Sample& sample);

}  // namespace warpkin::cli
