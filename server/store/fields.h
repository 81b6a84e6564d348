#pragma once

// How a store spells its fields, as docs/storage.md states it. Stored data depends on all of this,
// so a change here needs a new format.

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/enum_table.h"
#include "core/index/settings.h"
#include "core/series/recording.h"
#include "server/store/checksum.h"
#include "server/store/collection_kind.h"

namespace warpkin::server {

inline constexpr auto kKindNames = MakeEnumTable<CollectionKind, std::string_view>({
    {CollectionKind::kSeries, "series"},
    {CollectionKind::kRecordings, "recordings"},
});
inline constexpr auto kNormalizeNames = MakeEnumTable<core::Normalize, std::string_view>({
    {core::Normalize::kZ, "z"},
    {core::Normalize::kCenter, "center"},
    {core::Normalize::kNone, "none"},
});
inline constexpr auto kLengthsNames = MakeEnumTable<core::Lengths, std::string_view>({
    {core::Lengths::kResample, "resample"},
    {core::Lengths::kNative, "native"},
});
inline constexpr auto kClockNames = MakeEnumTable<core::Clock, std::string_view>({
    {core::Clock::kNone, "none"},
    {core::Clock::kNumbers, "numbers"},
    {core::Clock::kUtc, "utc"},
});

// The result borrows `numbers`.
Blob EncodeNumbers(std::span<const double> numbers);
void AppendNumbers(std::string_view bytes, std::vector<double>& numbers);

// The bits of a number, for an integer column.
inline int64_t EncodeNumber(double number) { return std::bit_cast<int64_t>(number); }
inline double DecodeNumber(int64_t bits) { return std::bit_cast<double>(bits); }

std::string EncodeParameters(const core::Comparison& comparison);
// Nothing if the measure, the window or a parameter is unknown.
std::optional<core::Comparison> DecodeComparison(std::string_view measure_name,
                                                 std::string_view window_text,
                                                 std::string_view parameter_bytes);

// Empty for no retention.
std::string EncodeRetention(const core::Retention& retention);
// Nothing if the bytes are malformed.
std::optional<core::Retention> DecodeRetention(std::string_view bytes);

std::string EncodeTags(const core::Tags& tags);
// Nothing if the bytes are malformed.
std::optional<core::Tags> DecodeTags(std::string_view bytes);

std::string EncodeNames(const core::ChannelNames& names);
core::ChannelNames DecodeNames(std::string_view bytes);

}  // namespace warpkin::server
