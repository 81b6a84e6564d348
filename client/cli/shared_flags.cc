#include "client/cli/shared_flags.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "client/base/text.h"

namespace warpkin::cli {

Flag& AddCollectionName(Flags& flags, std::string& name) {
  return flags.Add("NAME", &name, "The collection").Required();
}

void AddParameterFlags(Flags& flags, Comparison& comparison) {
  for (const ParameterField& field : kParameterFields) {
    const std::string name(field.name);
    flags.Add("--" + name, &(comparison.*field.member), std::string(field.help))
        .Value(absl::AsciiStrToUpper(name.substr(0, 1)));
  }
}

void AddWindowFlag(Flags& flags, Comparison& comparison) {
  flags.Add("--window", &comparison.window, "How far to warp: samples (12), a share (5%) or full")
      .Value("W");
}

void AddMeasureFlags(Flags& flags, Comparison& comparison) {
  flags.Group(kSettingsGroup);
  flags.Add("--measure", &comparison.measure, "One that 'warpkin measures' lists, such as dtw")
      .Value("NAME");
  AddParameterFlags(flags, comparison);
}

void AddComparisonFlags(Flags& flags, Comparison& comparison) {
  AddMeasureFlags(flags, comparison);
  AddWindowFlag(flags, comparison);
}

void AddChangeableFlags(Flags& flags, Settings& settings) {
  AddComparisonFlags(flags, settings.comparison);
  flags.AddChoice("--normalize", kNormalizeChoices, &settings.normalize,
                  "What is done to each series and query (at first z)");
  flags.AddChoice("--lengths", kLengthsChoices, &settings.lengths,
                  "How unequal lengths are compared (at first resample)");
  flags.Add("--length", &settings.length, "Points to resample to (at first the longest series)")
      .Value("N");
}

void AddSettingsFlags(Flags& flags, Settings& settings) {
  AddChangeableFlags(flags, settings);
  flags.Add("--channels", &settings.channels, "Default: those of the first import").Value("N");
}

void AddSnnFlags(Flags& flags, std::optional<Snn>& snn) {
  const auto read_size = [&snn](const std::string& text) -> absl::Status {
    WK_ASSIGN_OR_RETURN(const int64_t s, ParseInteger(text, 1, std::numeric_limits<int>::max()));
    snn = Snn{static_cast<int>(s), snn.value_or(Snn()).kind};
    return absl::OkStatus();
  };
  flags.Group("Shared nearest neighbours");
  flags.AddParsed("--snn", read_size, "Compare by how many of their S nearest series two share")
      .Value("S");
  const auto take_kind = [&snn](SnnKind kind) { snn = Snn{snn.value_or(Snn()).s, kind}; };
  flags
      .AddChoice("--snn-kind", kSnnKindChoices, take_kind,
                 "How that count becomes a distance (default inv)")
      .Needs("--snn");
}

Flag& AddConditionFlag(Flags& flags, std::string name, Filter& filter, std::string help) {
  const auto read = [&filter](const std::string& text) -> absl::Status {
    Filter condition{Filter::Text{text}};
    if (filter.is_set()) condition = {Filter::All{{std::move(filter), std::move(condition)}}};
    filter = std::move(condition);
    return absl::OkStatus();
  };
  return flags.AddParsed(std::move(name), read, std::move(help)).Value("CONDITION").Repeated();
}

Flag& AddWhereFlag(Flags& flags, Filter& filter) {
  return AddConditionFlag(flags, "--where", filter,
                          "Only series like \"label in (a, b) and age >= 30\"");
}

void AddLimitFlags(Flags& flags, std::optional<int64_t>& k, std::optional<double>& max_distance,
                   const std::string& found) {
  flags.Add("-k", &k, "How many " + found + " (default 1, or all within --max-distance)")
      .Value("K");
  flags.Add("--max-distance", &max_distance, "Only " + found + " at this distance or less")
      .Value("D");
}

void AddPruningFlags(Flags& flags, Pruning& pruning) {
  const Choices<Pruning> choices = {{"cascade", Pruning::kCascade},
                                    {"keogh_only", Pruning::kKeoghOnly},
                                    {"none", Pruning::kNone}};
  const auto take = [&pruning](Pruning chosen) { pruning = chosen; };
  flags.AddChoice("--pruning", choices, take,
                  "All stages (default), LB_Keogh alone, or none; the answer is the same");
  const auto turn_off = [&pruning](const std::string&) {
    pruning = Pruning::kNone;
    return absl::OkStatus();
  };
  flags.AddParsed("--exhaustive", turn_off, "Brute force: the same as --pruning none")
      .Excludes("--pruning")
      .is_switch = true;
}

void AddSampleFlags(Flags& flags, Sample& sample) {
  const std::string usual = sample.size == 0 ? "all" : FormatCount(sample.size) + "; 0 is all";
  flags.Add("--sample", &sample.size, "Ask about at most this many series (default: " + usual + ")")
      .Value("N");
  Flag& seed = flags.Add("--seed", &sample.seed, "Decides the sample (default 0)").Value("N");
  if (sample.size == 0) seed.Needs("--sample");
}

}  // namespace warpkin::cli
