find_package(hwy CONFIG REQUIRED)

add_library(warpkin_core STATIC
  base/scheduler.cc
  cascade/cascade.cc
  cascade/exact_runner.cc
  cascade/level_query.cc
  cascade/options.cc
  cascade/refiner.cc
  eval/ties.cc
  eval/tune.cc
  index/filter.cc
  index/metadata_index.cc
  index/profile.cc
  index/recording_set.cc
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
  knn/query_context.cc
  knn/query_summary.cc
  knn/rough_sort.cc
  knn/search.cc
  knn/segment_scan.cc
  knn/selection.cc
  knn/top_k_collector.cc
  measure/comparison.cc
  measure/window.cc
  pairwise/align.cc
  pairwise/pairs.cc
  pairwise/square_matrix.cc
  series/channel_names.cc
  series/placement.cc
  series/prepare.cc
  series/recording.cc
  series/series.cc
  series/tag_value.cc
  series/validate.cc
  subsequence/find.cc
  subsequence/matcher.cc
  subsequence/non_overlap_threshold.cc
  subsequence/slot_bests.cc
  subsequence/subsequence_scan.cc)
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
  eval/evaluation_plan.cc
  eval/histogram.cc
  eval/scoring.cc
  eval/snn_control.cc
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
