find_package(hwy CONFIG REQUIRED)

add_library(warpkin_core STATIC
  base/scheduler.cc
  eval/ties.cc
  eval/tune.cc
  index/filter.cc
  index/metadata_index.cc
  index/profile.cc
  index/segment.cc
  index/settings.cc
  index/snapshot.cc
  index/summaries.cc
  kernel/bounds.cc
  kernel/envelope.cc
  kernel/lanes.cc
  kernel/levels.cc
  kernel/sliding.cc
  kernel/summary_bounds.cc
  measure/comparison.cc
  measure/window.cc
  recording/placement.cc
  recording/recording.cc
  recording/recording_set.cc
  search/align.cc
  search/anchors.cc
  search/cascade.cc
  search/exact_runner.cc
  search/find.cc
  search/finisher.cc
  search/level_query.cc
  search/matcher.cc
  search/nearest.cc
  search/options.cc
  search/pairs.cc
  search/pursuit.cc
  search/query_summary.cc
  search/rough_sort.cc
  search/search.cc
  search/segment_scan.cc
  search/selection.cc
  search/slot_bests.cc
  search/square_matrix.cc
  search/stretch_scan.cc
  series/channel_names.cc
  series/prepare.cc
  series/series.cc
  series/tag_value.cc
  series/validate.cc)
target_include_directories(warpkin_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(warpkin_core
  PUBLIC absl::statusor absl::strings absl::str_format absl::function_ref absl::flat_hash_map
         absl::flat_hash_set absl::inlined_vector Threads::Threads
  PRIVATE absl::time hwy::hwy)
# Neither flag changes a result; they let the compiler vectorise plain loops.
target_compile_options(warpkin_core PRIVATE $<$<CONFIG:Release>:-O3> -fno-math-errno -fno-trapping-math)
# The kernels need vectors of at least 128 bits, of a size known when compiling. Targets that add
# nothing for them are left out, to save build time.
target_compile_definitions(warpkin_core PUBLIC
  HWY_BROKEN_EMU128=0 "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

# Shared nearest neighbours and evaluation, on top of searches and distances.
add_library(warpkin_analysis STATIC
  eval/classify.cc
  eval/evaluate.cc
  eval/evaluate_snn.cc
  eval/histogram.cc
  eval/scoring.cc
  eval/snn_control.cc
  eval/trial.cc
  eval/vote.cc
  snn/distance.cc
  snn/graph.cc
  snn/graph_cache.cc
  snn/graph_editor.cc
  snn/overlap.cc
  snn/pairs.cc
  snn/primary.cc
  snn/search.cc)
target_link_libraries(warpkin_analysis PUBLIC warpkin_core absl::hash)
