// Edit distance on real sequences: the fewest mismatched pairs and skipped points.
struct Edr : Erp {
  static constexpr std::array kParameters = {
      Parameter{.name = "epsilon",
                .description = "The largest difference that counts as a match",
                .role = ParameterRole::kTolerance,
                .default_value = 0.25,
                .default_needs_z = true,
                .min = 0}};

  static constexpr MeasureTraits kTraits = {.name = "edr",
                                            .description = "Edit distance on real sequences",
                                            .parameters = kParameters,
                                            .pair = PairCost::kMismatch,
                                            .row_skip = SkipCost::kOne,
                                            .column_skip = SkipCost::kOne};
};
