#include "tests/server/store/model.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <sstream>
#include <utility>

#include "common/status_macros.h"

namespace warpkin::server {
namespace {

using Step = std::function<absl::Status(Transaction&)>;

size_t Hash(std::span<const double> numbers) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()});
}

std::string Describe(const core::Metadata& metadata, const core::Values& values) {
  std::ostringstream text;
  text << std::hexfloat << metadata.label << ' ' << values.channels << 'x' << values.length() << ' '
       << Hash(values.data);
  for (const auto& [key, value] : metadata.tags) {
    text << ' ' << key << '=' << value.index();
    std::visit([&](const auto& held) { text << held; }, value);
  }
  return text.str();
}

std::string Describe(const core::Recording& recording) {
  const int64_t first = recording.first();
  const auto held = static_cast<int>(recording.held());
  std::ostringstream text;
  text << std::hexfloat << Describe(recording.metadata(), recording.Read(first, held)) << " clock "
       << static_cast<int>(recording.clock()) << ' ' << Hash(recording.ReadTimes(first, held));
  if (first > 0) text << " from " << first << " after " << recording.expired_time();
  text << " incarnation " << recording.incarnation();
  return text.str();
}

// Draws the parts of a change.
struct Dice {
  int Below(size_t count) { return static_cast<int>(random() % count); }

  std::string Id() { return "id" + std::to_string(Below(12)); }

  core::Metadata Metadata() {
    core::Metadata metadata{Id(), Below(2) == 0 ? "" : "läbel"};
    if (Below(2) == 0) metadata.tags = {{"a", Below(9) / 7.0}, {"b", std::string(Below(3), 'x')}};
    if (Below(4) == 0) metadata.tags.emplace_back("c", INT64_MAX - Below(9));
    return metadata;
  }

  core::Values Values(int channels, int length) {
    core::Values values{std::vector<double>(static_cast<size_t>(channels) * length), channels};
    double next = Below(1'000'000) / 3.0;
    for (double& value : values.data) value = next++;
    return values;
  }

  core::Settings Settings() {
    const auto measures = core::Measure::All();
    core::Settings settings{.comparison = {.measure = measures[Below(measures.size())]},
                            .normalize = static_cast<core::Normalize>(Below(3)),
                            .lengths = static_cast<core::Lengths>(Below(2)),
                            .length = Below(300),
                            .channels = Below(4)};
    if (Below(2) == 0) settings.comparison.window = core::Window::Radius(Below(50));
    for (const std::string_view name : core::ParameterNames()) {
      if (Below(2) == 0) settings.comparison.parameters.Set(name, (Below(5) - 2) / 7.0);
    }
    if (Below(2) == 0) settings.NameChannels({"x", Id()});
    if (Below(2) == 0) settings.retention = {Below(3), (1 + Below(9)) / 7.0, Below(2) == 0};
    settings.incarnation = Below(1'000);
    return settings;
  }

  core::RecordingPtr Grown(const core::Recording& recording) {
    const int count = 1 + Below(Below(2) == 0 ? 1'500 : 20);
    core::Values values = Values(recording.channels(), count);
    values.data[Below(values.data.size())] = std::nan("");
    std::vector<double> times;
    if (recording.clock() != core::Clock::kNone) {
      for (int i = 0; i < count; ++i) times.push_back(static_cast<double>(recording.length() + i));
    }
    return std::make_shared<core::Recording>(recording.Appended(values.view(), times).value());
  }

  // Any mix of appending, trimming and filling gaps.
  RecordingChange Changed(const core::Recording& old) {
    core::Recording next = Below(4) == 0 ? old : *Grown(old);
    if (Below(3) == 0) next.Trim(next.first() + Below(next.held() + 2));
    RecordingChange change{.old_first = old.first(), .old_length = old.length()};
    for (int fills = Below(3); fills > 0 && next.first() < old.length(); --fills) {
      const int64_t start = next.first() + Below(old.length() - next.first());
      const int count = 1 + Below(old.length() - start);
      next.FillGaps(start, Values(next.channels(), count).view());
      change.filled.push_back({start, start + count});
    }
    change.recording = std::make_shared<core::Recording>(std::move(next));
    return change;
  }

  std::mt19937& random;
  int large_one_in;
};

Step ChangeSeries(StoredCollection& collection, Dice& dice) {
  const std::string name = collection.name;
  const auto remove = [&](const std::string& id) {
    std::erase_if(collection.series, [&](const auto& series) { return series->id == id; });
  };
  if (dice.Below(3) == 0) {
    const std::vector<std::string> ids = {dice.Id(), dice.Id(), dice.Id()};
    std::ranges::for_each(ids, remove);
    return [=](Transaction& transaction) { return transaction.DeleteSeries(name, ids); };
  }
  std::vector<core::SeriesPtr> batch(1 + dice.Below(5));
  for (core::SeriesPtr& series : batch) {
    const bool large = dice.large_one_in > 0 && dice.Below(dice.large_one_in) == 0;
    series = std::make_shared<core::Series>(core::Series{
        dice.Metadata(), dice.Values(1 + dice.Below(2), large ? 140'000 : 1 + dice.Below(1'500))});
    remove(series->id);
    collection.series.push_back(series);
  }
  return [=](Transaction& transaction) { return transaction.PutSeries(name, batch); };
}

Step ChangeRecordings(StoredCollection& collection, Dice& dice) {
  const std::string name = collection.name;
  auto& recordings = collection.recordings;
  if (!recordings.empty() && dice.Below(3) != 0) {
    std::vector<RecordingChange> changes;
    for (core::RecordingPtr& recording : recordings) {
      if (dice.Below(3) != 0) recording = changes.emplace_back(dice.Changed(*recording)).recording;
    }
    return [=](Transaction& transaction) { return transaction.ChangeRecordings(name, changes); };
  }
  const core::Metadata metadata = dice.Metadata();
  std::erase_if(recordings, [&](const auto& one) { return one->metadata().id == metadata.id; });
  if (dice.Below(3) == 0) {
    return [=](Transaction& transaction) {
      return transaction.DeleteRecordings(name, {&metadata.id, 1});
    };
  }
  const core::RecordingPtr fresh = recordings.emplace_back(
      dice.Grown({metadata, 1 + dice.Below(3), static_cast<core::Clock>(dice.Below(3))}));
  return [=](Transaction& transaction) { return transaction.PutRecording(name, *fresh); };
}

// The id may be of nothing that is stored.
Step Relabel(StoredCollection& collection, Dice& dice) {
  const core::Metadata entry = dice.Metadata();
  for (core::SeriesPtr& series : collection.series) {
    if (series->id != entry.id) continue;
    series = std::make_shared<core::Series>(core::Series{entry, series->values});
  }
  for (core::RecordingPtr& recording : collection.recordings) {
    if (recording->metadata().id != entry.id) continue;
    recording = std::make_shared<core::Recording>(recording->WithMetadata(entry));
  }
  return [entry, name = collection.name](Transaction& transaction) {
    return transaction.Relabel(name, {&entry, 1});
  };
}

Step ChangeCollection(std::map<std::string, StoredCollection>& collections, Dice& dice) {
  const std::string name = std::string(1, "aAb"[dice.Below(3)]);
  const auto [place, is_new] = collections.try_emplace(name);
  StoredCollection& collection = place->second;
  const core::Settings settings = dice.Settings();
  if (is_new) {
    const auto kind = static_cast<CollectionKind>(dice.Below(2));
    collection = {name, kind, settings};
    return [=](Transaction& transaction) {
      return transaction.CreateCollection(name, kind, settings);
    };
  }
  switch (dice.Below(20)) {
    case 0:
      collections.erase(place);
      return [=](Transaction& transaction) { return transaction.DropCollection(name); };
    case 1:
      collection.settings = settings;
      return [=](Transaction& transaction) { return transaction.ChangeSettings(name, settings); };
    case 2:
    case 3:
    case 4:
      return Relabel(collection, dice);
    default:
      return collection.kind == CollectionKind::kSeries ? ChangeSeries(collection, dice)
                                                        : ChangeRecordings(collection, dice);
  }
}

}  // namespace

void Summarize(const StoredCollection& collection, Summary& summary) {
  const core::Settings& settings = collection.settings;
  const core::Comparison& comparison = settings.comparison;
  std::ostringstream text;
  text << std::hexfloat << static_cast<int>(collection.kind) << ' ' << comparison.measure.name()
       << ' ' << comparison.window.ToString() << ' ' << static_cast<int>(settings.normalize) << ' '
       << static_cast<int>(settings.lengths) << ' ' << settings.length << ' ' << settings.channels
       << ' ' << core::ListNames(settings.channel_names);
  const core::Retention& retention = settings.retention;
  text << " keeps " << retention.points << ' ' << retention.time << ' ' << retention.seconds
       << " incarnation " << settings.incarnation;
  for (const std::string_view name : core::ParameterNames()) {
    const std::optional<double> value = comparison.parameters.Get(name);
    if (value) text << ' ' << name << ' ' << *value;
  }
  // Appending makes a repeated name or id show.
  summary[collection.name] += text.str();
  for (const core::SeriesPtr& series : collection.series) {
    summary[collection.name + "/" + series->id] += Describe(*series, series->values);
  }
  for (const core::RecordingPtr& recording : collection.recordings) {
    summary[collection.name + "/" + recording->metadata().id] += Describe(*recording);
  }
}

absl::StatusOr<Summary> LoadSummary(Store& store) {
  Summary summary;
  const auto take = [&](const StoredCollection& collection) {
    Summarize(collection, summary);
    return absl::OkStatus();
  };
  WK_RETURN_IF_ERROR(store.Load(take, nullptr));
  return summary;
}

core::SeriesPtr MakeSeries(std::string id, size_t points, double first) {
  core::Series series{{std::move(id)}, {std::vector<double>(points)}};
  for (double& value : series.values.data) value = first++;
  return std::make_shared<core::Series>(std::move(series));
}

Step Model::Change(std::mt19937& random, int large_one_in) {
  Dice dice{random, large_one_in};
  std::vector<Step> steps(1 + dice.Below(3));
  for (Step& step : steps) step = ChangeCollection(collections_, dice);
  return [steps](Transaction& transaction) {
    for (const Step& step : steps) WK_RETURN_IF_ERROR(step(transaction));
    return absl::OkStatus();
  };
}

Summary Model::summary() const {
  Summary summary;
  for (const auto& [name, collection] : collections_) Summarize(collection, summary);
  return summary;
}

}  // namespace warpkin::server
