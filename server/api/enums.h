#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "common/enum_table.h"
#include "core/eval/vote.h"
#include "core/mining/cluster_plan.h"
#include "core/split/rule.h"
#include "server/db/types.h"
#include "warpkin/v1/clusters.pb.h"
#include "warpkin/v1/collections.pb.h"
#include "warpkin/v1/common.pb.h"
#include "warpkin/v1/evaluation.pb.h"
#include "warpkin/v1/split.pb.h"

// The API's enums beside the server's. A last row says what UNSPECIFIED stands for.
namespace warpkin::server {

// Each overload is chosen by the type of its argument alone.
constexpr auto TableFor(CollectionKind /*any*/) {
  return MakeEnumTable<CollectionKind, v1::CollectionKind>({
      {CollectionKind::kSeries, v1::COLLECTION_KIND_SERIES},
      {CollectionKind::kRecordings, v1::COLLECTION_KIND_RECORDINGS},
      {CollectionKind::kSeries, v1::COLLECTION_KIND_UNSPECIFIED},
  });
}

constexpr auto TableFor(core::Clock /*any*/) {
  return MakeEnumTable<core::Clock, v1::Clock>({
      {core::Clock::kNumbers, v1::CLOCK_NUMBERS},
      {core::Clock::kUtc, v1::CLOCK_UTC},
      {core::Clock::kNone, v1::CLOCK_UNSPECIFIED},
  });
}

constexpr auto TableFor(core::ClusterMethod /*any*/) {
  return MakeEnumTable<core::ClusterMethod, v1::ClusterMethod>({
      {core::ClusterMethod::kSnn, v1::CLUSTER_METHOD_SNN},
      {core::ClusterMethod::kKMeans, v1::CLUSTER_METHOD_KMEANS},
      {core::ClusterMethod::kSnn, v1::CLUSTER_METHOD_UNSPECIFIED},
  });
}

constexpr auto TableFor(core::Lengths /*any*/) {
  return MakeEnumTable<core::Lengths, v1::Lengths>({
      {core::Lengths::kResample, v1::LENGTHS_RESAMPLE},
      {core::Lengths::kNative, v1::LENGTHS_NATIVE},
      {core::Lengths::kResample, v1::LENGTHS_UNSPECIFIED},
  });
}

constexpr auto TableFor(core::Missing /*any*/) {
  return MakeEnumTable<core::Missing, v1::Missing>({
      {core::Missing::kInterpolate, v1::MISSING_INTERPOLATE},
      {core::Missing::kSkip, v1::MISSING_SKIP},
      {core::Missing::kLeaveOut, v1::MISSING_UNSPECIFIED},
  });
}

constexpr auto TableFor(core::Normalize /*any*/) {
  return MakeEnumTable<core::Normalize, v1::Normalize>({
      {core::Normalize::kZ, v1::NORMALIZE_Z},
      {core::Normalize::kCenter, v1::NORMALIZE_CENTER},
      {core::Normalize::kNone, v1::NORMALIZE_NONE},
      {core::Normalize::kZ, v1::NORMALIZE_UNSPECIFIED},
  });
}

constexpr auto TableFor(core::Pruning /*any*/) {
  return MakeEnumTable<core::Pruning, v1::Pruning>({
      {core::Pruning::kCascade, v1::PRUNING_CASCADE},
      {core::Pruning::kKeoghOnly, v1::PRUNING_KEOGH_ONLY},
      {core::Pruning::kNone, v1::PRUNING_NONE},
      {core::Pruning::kCascade, v1::PRUNING_UNSPECIFIED},
  });
}

constexpr auto TableFor(core::SnnKind /*any*/) {
  return MakeEnumTable<core::SnnKind, v1::SnnKind>({
      {core::SnnKind::kInv, v1::SNN_KIND_INV},
      {core::SnnKind::kAcos, v1::SNN_KIND_ACOS},
      {core::SnnKind::kLn, v1::SNN_KIND_LN},
      {core::SnnKind::kJaccard, v1::SNN_KIND_JACCARD},
      {core::SnnKind::kInv, v1::SNN_KIND_UNSPECIFIED},
  });
}

constexpr auto TableFor(core::Weights /*any*/) {
  return MakeEnumTable<core::Weights, v1::Weights>({
      {core::Weights::kUniform, v1::WEIGHTS_UNIFORM},
      {core::Weights::kDistance, v1::WEIGHTS_DISTANCE},
      {core::Weights::kUniform, v1::WEIGHTS_UNSPECIFIED},
  });
}

// INVALID_ARGUMENT, naming `field`, for a number from a newer API.
template <class Enum, class Wire>
absl::StatusOr<Enum> DecodeEnum(Wire wire, const char* field) {
  if (const std::optional<Enum> value = TableFor(Enum{}).Decode(wire)) return *value;
  return absl::InvalidArgumentError(absl::StrCat(field, " has the unknown value ", int{wire}));
}

template <class Wire, class Enum>
Wire EncodeEnum(Enum value) {
  return TableFor(value).Encode(value);
}

}  // namespace warpkin::server
