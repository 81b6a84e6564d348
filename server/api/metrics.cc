#include "server/api/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <utility>
#include <vector>

#include "server/db/admin.h"
#include "server/db/catalog.h"

namespace warpkin::server {
namespace {

using prometheus::Labels;

// Reads the catalog at each scrape, so that a dropped collection's metrics go with it.
class CatalogMetrics : public prometheus::Collectable {
 public:
  explicit CatalogMetrics(db::Catalog& catalog) : catalog_(catalog) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    prometheus::Registry registry;
    const auto gauge = [&](const char* name, const char* help, const Labels& labels, auto value) {
      prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add(labels).Set(
          static_cast<double>(value));
    };
    const auto counter = [&](const char* name, const char* help, const Labels& labels, auto value) {
      prometheus::BuildCounter().Name(name).Help(help).Register(registry).Add(labels).Increment(
          static_cast<double>(value));
    };
    const db::Context context(catalog_, {});
    const db::ServerStatus status = db::GetStatus(context);
    gauge("warpkin_memory_bytes", "Memory counted against the budget", {}, status.memory_bytes);
    gauge("warpkin_memory_budget_bytes", "The memory budget", {}, status.memory_budget_bytes);
    gauge("warpkin_disk_bytes", "The size of the store's files", {}, db::DiskBytes(context));
    const db::WatchTotals watches = catalog_.watches().totals();
    gauge("warpkin_watches", "Open watches", {}, watches.open);
    gauge("warpkin_watch_backlog_points",
          "Points that open watches know of and have yet to compare", {}, watches.backlog);
    counter("warpkin_watch_matches_total", "Matches that watches reported", {}, watches.matches);
    counter("warpkin_watch_skipped_total", "Stretches that expired before a watch compared them",
            {}, watches.skipped);
    for (const db::CollectionInfo& collection : db::ListLocalCollections(context)) {
      const Labels named = {{"collection", collection.name}};
      const core::SearchStats& stats = collection.totals.stats;
      gauge("warpkin_series", "Series or recordings", named, collection.size);
      gauge("warpkin_points", "Points held", named, collection.points);
      gauge("warpkin_expired_points", "Points expired from the recordings that it has", named,
            collection.expired_points);
      gauge("warpkin_collection_bytes", "Memory without graphs", named, collection.memory_bytes);
      counter("warpkin_queries_total", "Queries answered", named, collection.totals.queries);
      counter("warpkin_candidates_total", "Candidates of all queries", named, stats.candidates);
      counter("warpkin_completed_total", "Exact distances finished", named, stats.completed);
      for (size_t i = 0; i < stats.pruned.size(); ++i) {
        counter("warpkin_pruned_total", "Candidates pruned at each stage",
                {{"collection", collection.name}, {"stage", core::kStageNames[i]}},
                stats.pruned[i]);
      }
    }
    return registry.Collect();
  }

 private:
  db::Catalog& catalog_;
};

}  // namespace

struct Metrics::State {
  explicit State(db::Catalog& catalog)
      : of_catalog(std::make_shared<CatalogMetrics>(catalog)),
        subscription(catalog.listeners(), [this](const db::Commit& commit) { Record(commit); }) {}

  void Record(const db::Commit& commit) {
    const Labels named = {{"collection", std::string(commit.collection)}};
    prometheus::Counter& count = commits.Add(named);
    prometheus::Gauge& time = last_commit.Add(named);
    if (commit.dropped) {
      commits.Remove(&count);
      last_commit.Remove(&time);
    } else {
      count.Increment();
      time.SetToCurrentTime();
    }
  }

  std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
  prometheus::Family<prometheus::Counter>& calls = prometheus::BuildCounter()
                                                       .Name("warpkin_calls_total")
                                                       .Help("Calls ended")
                                                       .Register(*registry);
  prometheus::Family<prometheus::Histogram>& latency = prometheus::BuildHistogram()
                                                           .Name("warpkin_call_seconds")
                                                           .Help("The duration of calls")
                                                           .Register(*registry);
  prometheus::Family<prometheus::Counter>& commits = prometheus::BuildCounter()
                                                         .Name("warpkin_commits_total")
                                                         .Help("Writes that changed the collection")
                                                         .Register(*registry);
  prometheus::Family<prometheus::Gauge>& last_commit =
      prometheus::BuildGauge()
          .Name("warpkin_last_commit_timestamp_seconds")
          .Help("When the last of them was made")
          .Register(*registry);
  const prometheus::Histogram::BucketBoundaries buckets = {1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1,
                                                           0.3,  1,    3,    10,   30,   100};
  std::shared_ptr<CatalogMetrics> of_catalog;
  prometheus::Counter& failed_authentications = prometheus::BuildCounter()
                                                    .Name("warpkin_failed_authentications_total")
                                                    .Help("Calls without a valid key")
                                                    .Register(*registry)
                                                    .Add({});
  std::vector<std::function<void(prometheus::Registry&)>> readings;
  db::CommitListeners::Subscription subscription;
};

Metrics::Metrics(db::Catalog& catalog) : catalog_(catalog) {}

Metrics::~Metrics() = default;

void Metrics::Start() { state_ = std::make_unique<State>(catalog_); }

void Metrics::AddGauge(const char* name, const char* help, Reading read) {
  state_->readings.emplace_back([name, help, read = std::move(read)](prometheus::Registry& into) {
    prometheus::BuildGauge().Name(name).Help(help).Register(into).Add({}).Set(read());
  });
}

void Metrics::AddCounter(const char* name, const char* help, Reading read) {
  state_->readings.emplace_back([name, help, read = std::move(read)](prometheus::Registry& into) {
    prometheus::BuildCounter().Name(name).Help(help).Register(into).Add({}).Increment(read());
  });
}

std::string Metrics::Page() const {
  prometheus::Registry readings;
  for (const auto& read : state_->readings) read(readings);
  const prometheus::TextSerializer text;
  return text.Serialize(state_->registry->Collect()) + text.Serialize(readings.Collect()) +
         text.Serialize(state_->of_catalog->Collect());
}

void Metrics::RecordCall(const char* method, absl::StatusCode code, double seconds) {
  if (!state_) return;
  state_->calls.Add({{"method", method}, {"code", absl::StatusCodeToString(code)}}).Increment();
  if (code == absl::StatusCode::kUnauthenticated) state_->failed_authentications.Increment();
  state_->latency.Add({{"method", method}}, state_->buckets).Observe(seconds);
}

}  // namespace warpkin::server
