#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "client/base/describe.h"
#include "warpkin/collection.h"
#include "warpkin/settings.h"

// The words that stand for the values of an enum, in flags and in JSON.
namespace warpkin::cli {

template <typename T>
struct Choice {
  std::string_view word;
  T value;
};

template <typename T>
using Choices = std::vector<Choice<T>>;

// Empty if `choices` lacks the value.
template <typename T>
std::string_view WordFor(const Choices<T>& choices, T value) {
  const auto found = std::ranges::find(choices, value, &Choice<T>::value);
  return found == choices.end() ? std::string_view() : found->word;
}

inline const Choices<Normalize> kNormalizeChoices = {
    {NameOf(Normalize::kZ), Normalize::kZ},
    {NameOf(Normalize::kCenter), Normalize::kCenter},
    {NameOf(Normalize::kNone), Normalize::kNone}};

inline const Choices<Lengths> kLengthsChoices = {{"resample", Lengths::kResample},
                                                 {"native", Lengths::kNative}};

inline const Choices<SnnKind> kSnnKindChoices = {{"inv", SnnKind::kInv},
                                                 {"acos", SnnKind::kAcos},
                                                 {"ln", SnnKind::kLn},
                                                 {"jaccard", SnnKind::kJaccard}};

inline const Choices<CollectionKind> kCollectionKindChoices = {
    {"series", CollectionKind::kSeries}, {"recordings", CollectionKind::kRecordings}};

}  // namespace warpkin::cli
