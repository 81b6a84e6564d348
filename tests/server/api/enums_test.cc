#include "server/api/enums.h"

#include <google/protobuf/descriptor.h>

#include <map>
#include <set>
#include <string>

#include "server/api/methods.h"
#include "server/store/fields.h"
#include "tests/server/fixture.h"

namespace warpkin::server {
namespace {

// Requires `meanings` to name every value of the API's enum, and both directions to follow it.
// Returns the enum's name.
template <class Wire, class Enum>
std::string ExpectMeanings(const std::map<std::string, Enum>& meanings) {
  const auto& values = *google::protobuf::GetEnumDescriptor<Wire>();
  EXPECT_EQ(meanings.size(), values.value_count());
  for (const auto& [name, meaning] : meanings) {
    SCOPED_TRACE(name);
    const auto wire = static_cast<Wire>(values.FindValueByName(name)->number());
    EXPECT_EQ(DecodeEnum<Enum>(wire, "field").value(), meaning);
    // Replies spell a default out.
    if (wire != 0 || std::is_same_v<Wire, v1::Clock>) {
      EXPECT_EQ(EncodeEnum<Wire>(meaning), wire);
    }
  }
  EXPECT_REFUSED(DecodeEnum<Enum>(static_cast<Wire>(99), "field"), kInvalidArgument,
                 "field has the unknown value 99");
  return std::string(values.name());
}

void AddEnumsIn(const google::protobuf::Descriptor& message, std::set<std::string>& enums,
                std::set<const void*>& seen) {
  if (!seen.insert(&message).second) return;
  for (int i = 0; i < message.field_count(); ++i) {
    const auto& field = *message.field(i);
    if (field.enum_type() != nullptr) enums.emplace(field.enum_type()->name());
    if (field.message_type() != nullptr) AddEnumsIn(*field.message_type(), enums, seen);
  }
}

TEST(Enums, EveryValueOfEveryEnumInTheApiHasItsMeaning) {
  const std::set<std::string> tested = {
      ExpectMeanings<v1::CollectionKind, CollectionKind>(
          {{"COLLECTION_KIND_UNSPECIFIED", CollectionKind::kSeries},
           {"COLLECTION_KIND_SERIES", CollectionKind::kSeries},
           {"COLLECTION_KIND_RECORDINGS", CollectionKind::kRecordings}}),
      ExpectMeanings<v1::Clock, core::Clock>({{"CLOCK_UNSPECIFIED", core::Clock::kNone},
                                              {"CLOCK_NUMBERS", core::Clock::kNumbers},
                                              {"CLOCK_UTC", core::Clock::kUtc}}),
      ExpectMeanings<v1::ClusterMethod, core::ClusterMethod>(
          {{"CLUSTER_METHOD_UNSPECIFIED", core::ClusterMethod::kSnn},
           {"CLUSTER_METHOD_SNN", core::ClusterMethod::kSnn},
           {"CLUSTER_METHOD_KMEANS", core::ClusterMethod::kKMeans}}),
      ExpectMeanings<v1::Lengths, core::Lengths>({{"LENGTHS_UNSPECIFIED", core::Lengths::kResample},
                                                  {"LENGTHS_RESAMPLE", core::Lengths::kResample},
                                                  {"LENGTHS_NATIVE", core::Lengths::kNative}}),
      ExpectMeanings<v1::Missing, core::Missing>(
          {{"MISSING_UNSPECIFIED", core::Missing::kLeaveOut},
           {"MISSING_INTERPOLATE", core::Missing::kInterpolate},
           {"MISSING_SKIP", core::Missing::kSkip}}),
      ExpectMeanings<v1::Normalize, core::Normalize>(
          {{"NORMALIZE_UNSPECIFIED", core::Normalize::kZ},
           {"NORMALIZE_Z", core::Normalize::kZ},
           {"NORMALIZE_CENTER", core::Normalize::kCenter},
           {"NORMALIZE_NONE", core::Normalize::kNone}}),
      ExpectMeanings<v1::Pruning, core::Pruning>({{"PRUNING_UNSPECIFIED", core::Pruning::kCascade},
                                                  {"PRUNING_CASCADE", core::Pruning::kCascade},
                                                  {"PRUNING_KEOGH_ONLY", core::Pruning::kKeoghOnly},
                                                  {"PRUNING_NONE", core::Pruning::kNone}}),
      ExpectMeanings<v1::SnnKind, core::SnnKind>({{"SNN_KIND_UNSPECIFIED", core::SnnKind::kInv},
                                                  {"SNN_KIND_INV", core::SnnKind::kInv},
                                                  {"SNN_KIND_ACOS", core::SnnKind::kAcos},
                                                  {"SNN_KIND_LN", core::SnnKind::kLn},
                                                  {"SNN_KIND_JACCARD", core::SnnKind::kJaccard}}),
      ExpectMeanings<v1::Weights, core::Weights>({{"WEIGHTS_UNSPECIFIED", core::Weights::kUniform},
                                                  {"WEIGHTS_UNIFORM", core::Weights::kUniform},
                                                  {"WEIGHTS_DISTANCE", core::Weights::kDistance}})};
  std::set<std::string> in_the_api;
  std::set<const void*> seen;
  for (const Method& method : Methods()) {
    AddEnumsIn(*method.request->GetDescriptor(), in_the_api, seen);
    AddEnumsIn(*method.response->GetDescriptor(), in_the_api, seen);
  }
  EXPECT_EQ(tested, in_the_api);
}

template <class Enum, class Names>
void ExpectAStoredNameForEach(const Names& names) {
  for (const auto& [value, wire] : TableFor(Enum{}).rows) {
    EXPECT_EQ(names.Decode(names.Encode(value)), value);
  }
}

TEST(Enums, EveryValueThatCanBeStoredHasANameOfItsOwn) {
  ExpectAStoredNameForEach<CollectionKind>(kKindNames);
  ExpectAStoredNameForEach<core::Clock>(kClockNames);
  ExpectAStoredNameForEach<core::Lengths>(kLengthsNames);
  ExpectAStoredNameForEach<core::Normalize>(kNormalizeNames);
}

}  // namespace
}  // namespace warpkin::server
