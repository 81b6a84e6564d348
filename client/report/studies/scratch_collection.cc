#include "client/report/studies/scratch_collection.h"

#include <filesystem>
#include <iterator>
#include <random>
#include <system_error>
#include <utility>

#include "absl/strings/str_join.h"
#include "client/formats/generate.h"
#include "client/formats/reader.h"
#include "common/status_macros.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

constexpr std::array kHalves = {"TRAIN", "TEST"};
constexpr uint64_t kGeneratedCount = 600;

}  // namespace

ScratchCollection::ScratchCollection(const Client& client, ProgressSink progress,
                                     std::string folder, uint64_t seed)
    : remote_{client, fmt::format("study-{:08x}", std::random_device()()), std::move(progress)},
      folder_(std::move(folder)),
      seed_(seed) {}

ScratchCollection::~ScratchCollection() { Clear().IgnoreError(); }

std::string ScratchCollection::PathOf(const std::string& set, std::string_view half) const {
  return std::filesystem::path(folder_) / set / fmt::format("{}_{}.tsv", set, half);
}

absl::Status ScratchCollection::CheckExists(const std::string& set) const {
  if (formats::GeneratorNamed(set).has_value()) return absl::OkStatus();
  for (const char* half : kHalves) {
    if (std::error_code error; std::filesystem::exists(PathOf(set, half), error)) continue;
    return absl::NotFoundError(
        fmt::format("there is no {}; --set chooses other sets of the folder, or the generators {}",
                    PathOf(set, half), absl::StrJoin(formats::GeneratorNames(), ", ")));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Series>> ScratchCollection::Read(const std::string& set,
                                                            bool vary_lengths) const {
  std::vector<Series> all;
  if (const std::optional<formats::Generator> generator = formats::GeneratorNamed(set)) {
    const int usual = formats::CustomaryLength(*generator);
    std::mt19937_64 random(seed_);
    for (uint64_t i = 0; i < kGeneratedCount; ++i) {
      const int varied = usual * 3 / 4 + static_cast<int>(random() % (usual / 2 + 1));
      all.push_back(formats::Generate(*generator, seed_, i, vary_lengths ? varied : usual));
      all.back().id = std::to_string(i);
    }
    return all;
  }
  for (const char* half : kHalves) {
    WK_ASSIGN_OR_RETURN(std::vector<Series> series, formats::ReadAllSeries(PathOf(set, half), {}));
    std::ranges::move(series, std::back_inserter(all));
  }
  return all;
}

absl::Status ScratchCollection::Clear() {
  if (!std::exchange(loaded_, false)) return absl::OkStatus();
  return remote_.client.DropCollection(remote_.name);
}

absl::Status ScratchCollection::Load(std::vector<Series> series, const Settings& settings) {
  WK_RETURN_IF_ERROR(Clear());
  WK_RETURN_IF_ERROR(remote_.client.CreateCollection(remote_.name, settings).status());
  loaded_ = true;
  return remote_.client.Write(remote_.name, std::move(series)).status();
}

absl::StatusOr<Tuning> ScratchCollection::Tune() const {
  return remote_.client.Tune(remote_.name, {}, remote_.progress);
}

}  // namespace warpkin::report
