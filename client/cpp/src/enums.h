#pragma once

#include <array>
#include <optional>
#include <utility>

#include "warpkin/collection.h"
#include "warpkin/evaluation.h"
#include "warpkin/series.h"
#include "warpkin/settings.h"
#include "warpkin/v1/collections.pb.h"
#include "warpkin/v1/common.pb.h"
#include "warpkin/v1/evaluation.pb.h"

// Between the client's enums and the API's.
namespace warpkin {

// Each value of `Enum`, with the API's value for it.
template <class Enum>
inline constexpr auto kWireValues = nullptr;

template <>
inline constexpr auto kWireValues<Normalize> = std::array{
    std::pair{Normalize::kZ, v1::NORMALIZE_Z}, std::pair{Normalize::kCenter, v1::NORMALIZE_CENTER},
    std::pair{Normalize::kNone, v1::NORMALIZE_NONE}};

template <>
inline constexpr auto kWireValues<Lengths> =
    std::array{std::pair{Lengths::kResample, v1::LENGTHS_RESAMPLE},
               std::pair{Lengths::kNative, v1::LENGTHS_NATIVE}};

template <>
inline constexpr auto kWireValues<SnnKind> = std::array{
    std::pair{SnnKind::kInv, v1::SNN_KIND_INV}, std::pair{SnnKind::kAcos, v1::SNN_KIND_ACOS},
    std::pair{SnnKind::kLn, v1::SNN_KIND_LN}, std::pair{SnnKind::kJaccard, v1::SNN_KIND_JACCARD}};

template <>
inline constexpr auto kWireValues<Pruning> =
    std::array{std::pair{Pruning::kCascade, v1::PRUNING_CASCADE},
               std::pair{Pruning::kKeoghOnly, v1::PRUNING_KEOGH_ONLY},
               std::pair{Pruning::kNone, v1::PRUNING_NONE}};

template <>
inline constexpr auto kWireValues<CollectionKind> =
    std::array{std::pair{CollectionKind::kSeries, v1::COLLECTION_KIND_SERIES},
               std::pair{CollectionKind::kRecordings, v1::COLLECTION_KIND_RECORDINGS}};

template <>
inline constexpr auto kWireValues<Clock> = std::array{
    std::pair{Clock::kNone, v1::CLOCK_UNSPECIFIED}, std::pair{Clock::kNumbers, v1::CLOCK_NUMBERS},
    std::pair{Clock::kUtc, v1::CLOCK_UTC}};

template <>
inline constexpr auto kWireValues<Weights> =
    std::array{std::pair{Weights::kUniform, v1::WEIGHTS_UNIFORM},
               std::pair{Weights::kDistance, v1::WEIGHTS_DISTANCE}};

// A number that is none of the enum's values becomes one that the server refuses.
template <class Enum>
auto EncodeEnum(Enum value) {
  for (const auto& [known, wire] : kWireValues<Enum>) {
    if (known == value) return wire;
  }
  return static_cast<decltype(kWireValues<Enum>.front().second)>(-1);
}

// Nothing if the value is unspecified, or known only to a newer API.
template <class Enum, class Wire>
std::optional<Enum> DecodeEnum(Wire value) {
  for (const auto& [known, wire] : kWireValues<Enum>) {
    if (wire == value) return known;
  }
  return std::nullopt;
}

inline Clock DecodeClock(v1::Clock clock) {
  return DecodeEnum<Clock>(clock).value_or(Clock::kNone);
}

}  // namespace warpkin
