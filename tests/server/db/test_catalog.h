#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/status_macros.h"
#include "server/db/catalog.h"
#include "server/db/series_write.h"
#include "server/store/sqlite/sqlite_store.h"
#include "tests/server/fixture.h"

namespace warpkin::server {

// Writes series of raw values to `collection`, which it creates if need be.
inline absl::Status PutRaw(db::Catalog& catalog, const std::string& collection,
                           const std::vector<core::SeriesPtr>& series,
                           const core::Interruption& interruption = absl::OkStatus) {
  const auto raw = [](core::Settings settings) {
    settings.normalize = core::Normalize::kNone;
    return settings;
  };
  db::Context own(catalog, interruption);
  db::SeriesWrite write(own, {.collection = collection,
                              .create = true,
                              .ask_settings = raw,
                              .describe_difference = [](auto&, auto&) { return ""; }});
  WK_RETURN_IF_ERROR(write.Begin());
  WK_RETURN_IF_ERROR(
      write.Add(series.size(), [&](size_t i) { return db::IncomingSeries{series[i]}; }));
  return write.Commit().status();
}

// A database in a temporary folder, without a server around it.
class CatalogTest : public testing::Test {
 protected:
  static constexpr size_t kBudget = size_t{64} << 20;

  CatalogTest() { Reopen(); }

  void Reopen() {
    context.reset();
    catalog.reset();
    catalog = std::make_unique<db::Catalog>(OpenSqliteStore(folder.path()).value(), 2, kBudget);
    EXPECT_OK(catalog->Load({}));
    context = std::make_unique<db::Context>(*catalog, absl::OkStatus);
  }

  absl::Status Put(const std::string& collection, const std::string& id, std::vector<double> values,
                   const core::Interruption& interruption = absl::OkStatus) const {
    return PutAll(collection,
                  {std::make_shared<core::Series>(core::Series{{id}, {std::move(values)}})},
                  interruption);
  }

  absl::Status PutAll(const std::string& collection, const std::vector<core::SeriesPtr>& series,
                      const core::Interruption& interruption = absl::OkStatus) const {
    return PutRaw(*catalog, collection, series, interruption);
  }

  TemporaryFolder folder;
  std::unique_ptr<db::Catalog> catalog;
  std::unique_ptr<db::Context> context;
};

}  // namespace warpkin::server
