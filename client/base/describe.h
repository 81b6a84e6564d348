#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "warpkin/collection.h"
#include "warpkin/evaluation.h"
#include "warpkin/settings.h"

// Settings and replies in words, for the terminal and for the titles of pictures.
namespace warpkin {

// The server's words for what it replied, made printable. Such as "dtw, window 5%".
std::string Describe(const Comparison& comparison);
// Such as "dtw, window 5%, normalize z, length 128".
std::string Describe(const Settings& settings);
// Such as "s 50 over dtw, window 5%; 1.2 MB".
std::string Describe(const Graph& graph);
// Such as "3 recordings".
std::string Contents(const Collection& collection);
// Such as "200 labelled series in 2 classes".
std::string Describe(const Trial& trial);

// As flags and JSON spell it.
std::string_view NameOf(Normalize normalize);

// The first candidate of each measure under each normalisation, in their order.
std::vector<Candidate> BestOfEachMeasure(const std::vector<Candidate>& candidates);

}  // namespace warpkin
