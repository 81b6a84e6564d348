#pragma once

#include <string>
#include <string_view>

#include "client/base/json.h"
#include "client/cli/context.h"
#include "client/cli/flags.h"
#include "client/cli/render/table.h"
#include "warpkin/client.h"

// What the commands `motifs` and `anomalies` share.
namespace warpkin::cli {

void AddItemLengthFlag(Flags& flags, DiscoveryOptions& options);

// -k, --length, --spacing, --where and the range. `found` names what is returned, in the plural.
void AddDiscoveryFlags(Flags& flags, DiscoveryOptions& options, const std::string& found);

// Whether it is anything but all items.
bool IsNarrowed(const ItemScope& scope);

// The items of a reply for people, a row each.
class ItemTable {
 public:
  // It borrows both.
  ItemTable(const Client& client, const Coverage& coverage);

  // `role` is the first cell, such as the rank.
  void Add(std::string role, std::string_view collection, const Match& item, std::string distance);
  void EndGroup() { table_.Add({}); }

  // With the settings and the funnel. `count` is what was found, as in "3 motifs".
  std::string Render(std::string_view count) const;

 private:
  std::string ShapeOf(std::string_view collection, const Match& item) const;

  const Client& client_;
  const Coverage& coverage_;
  Table table_;
  int rows_ = 0;
};

// Adds "length", "spacing", "stats" and the rest to an open object.
void WriteCoverage(Json& json, const Coverage& coverage);

// Passes on the server's note, if there is one.
void TellOfCoverage(Context& context, const Coverage& coverage);

}  // namespace warpkin::cli
