#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/base/describe.h"
#include "client/base/json.h"
#include "client/base/values.h"
#include "client/cli/render/table.h"
#include "warpkin/collection.h"
#include "warpkin/evaluation.h"
#include "warpkin/series.h"
#include "warpkin/settings.h"

// The parts that many replies share, as text for people and as fields of an open JSON object.
namespace warpkin::cli {

// Adds a row to a table of facts, if there are names.
void AddChannelNames(Table& facts, const std::vector<std::string>& names);

// Adds "measure", and the window and the parameters that it takes.
void WriteComparison(Json& json, const Comparison& comparison);
// Adds "settings".
void WriteSettings(Json& json, const Settings& settings,
                   const std::optional<Snn>& snn = std::nullopt);
// Adds "stats".
void WriteStats(Json& json, const Report& report);
void WriteTrial(Json& json, const Trial& trial);
void WriteGraph(Json& json, const Graph& graph);
void WriteCollection(Json& json, const Collection& collection);

// How many candidates each stage discarded and left, as indented lines.
std::string RenderFunnel(const Report& report);

}  // namespace warpkin::cli
