// The table of measures, its fields in the API and the client, and settings in words.
#include <algorithm>
#include <string_view>
#include <vector>

#include "core/measure/comparison.h"
#include "server/api/parameter_fields.h"
#include "tests/server/fixture.h"

namespace warpkin::server {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAreArray;

using MeasuresTest = ServerTest;

TEST(Parameters, EachHasAFieldInTheApiAndInTheClient) {
  std::vector<std::string_view> in_api;
  for (const auto* field : ParameterFields()) {
    EXPECT_TRUE(field->has_presence()) << field->name();
    in_api.emplace_back(field->name());
  }
  std::vector<std::string_view> in_client;
  in_client.reserve(kParameterFields.size());
  for (const ParameterField& field : kParameterFields) in_client.push_back(field.name);

  const auto declared = core::ParameterNames();
  EXPECT_THAT(in_api, UnorderedElementsAreArray(declared.data(), declared.size()));
  EXPECT_THAT(in_client, UnorderedElementsAreArray(in_api));
}

TEST_F(MeasuresTest, AreListedWithWhatTheyTake) {
  const std::vector<MeasureInfo> measures = client().ListMeasures().value();
  ASSERT_EQ(measures.size(), core::Measure::All().size());
  EXPECT_THAT(measures.front(), FieldsAre("dtw", "Dynamic time warping", true, IsEmpty()));
  EXPECT_FALSE(std::ranges::find(measures, "euclidean", &MeasureInfo::name)->takes_window);
  EXPECT_THAT(std::ranges::find(measures, "lcss", &MeasureInfo::name)->parameters,
              ElementsAre(FieldsAre("epsilon", Not(IsEmpty()), 0.25, true, 0, 1e100)));
}

TEST_F(MeasuresTest, KeepEachListedParameterAcrossARestart) {
  const std::vector<MeasureInfo> measures = client().ListMeasures().value();
  std::vector<Comparison> chosen;
  for (const MeasureInfo& measure : measures) {
    Comparison comparison{measure.name, measure.takes_window ? "3" : ""};
    for (const MeasureInfo::Parameter& parameter : measure.parameters) {
      const auto field = std::ranges::find(kParameterFields, parameter.name, &ParameterField::name);
      ASSERT_NE(field, kParameterFields.end());
      comparison.*field->member = parameter.default_value + 1.0 / 3;
    }
    ASSERT_OK(client().CreateCollection(measure.name, {comparison}));
    chosen.push_back(comparison);
  }
  Restart();
  for (const Comparison& comparison : chosen) {
    EXPECT_EQ(client().GetCollection(comparison.measure)->settings.comparison, comparison);
  }
}

TEST_F(MeasuresTest, RepliesSayTheSettingsInWords) {
  const auto words = [&](const char* name, const Settings& settings) {
    return client().CreateCollection(name, settings).value().settings.description;
  };
  EXPECT_EQ(words("a", {}), "dtw, window 5%, normalize z");
  EXPECT_EQ(words("b", {.comparison = {"manhattan"}, .length = 128, .channels = 1'200}),
            "manhattan, normalize z, length 128, 1,200 channels");
  EXPECT_EQ(words("d", {{.measure = "erp", .window = "full", .gap = 1234567.125},
                        Normalize::kCenter,
                        Lengths::kNative}),
            "erp, window full, gap 1234567.125, normalize center, native lengths");

  Store(Walks(4, 8));
  const SearchOptions options{.comparison = {"edr", "5%", 0.25}, .snn = Snn{2, SnnKind::kJaccard}};
  const Settings echoed = client().Search("c", {.id = "0"}, options).value().settings;
  EXPECT_EQ(echoed.comparison.description, "edr, window 5%, epsilon 0.25");
  EXPECT_EQ(echoed.description,
            "snn 2 (jaccard) over edr, window 5%, epsilon 0.25, normalize none, length 8");
}

}  // namespace
}  // namespace warpkin::server
