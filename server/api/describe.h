#pragma once

#include <string>

#include "core/index/settings.h"
#include "warpkin/v1/common.pb.h"

// Settings in words for people. Replies carry these words, so no client composes its own.
namespace warpkin::server {

// Such as "erp, window 5%, gap 0".
std::string Describe(const core::Comparison& comparison);

// Such as "dtw, window 5%, normalize z, length 128". The comparison must have its description.
std::string Describe(const v1::Settings& settings);

// Such as "snn 50 (inv) over dtw, window 5%, normalize z, length 128".
std::string Describe(const v1::Snn& snn, const v1::Settings& settings);

// The first setting in which `settings` differs from `other`, such as "length 128", or else "".
std::string DescribeDifference(const core::Settings& settings, const core::Settings& other);

}  // namespace warpkin::server
