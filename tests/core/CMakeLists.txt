find_package(hwy CONFIG REQUIRED)

add_library(warpkin_reference STATIC reference.cc samples.cc)
target_link_libraries(warpkin_reference PUBLIC warpkin_core)

warpkin_test(core_test
  SOURCES base/scheduler_test.cc cascade/bounds_test.cc index/recording_tree_test.cc
          cascade/cascade_test.cc index/settings_test.cc
          index/snapshot_test.cc kernel/envelope_test.cc knn/search_property_test.cc
          knn/batch_test.cc knn/search_test.cc measure/registry_test.cc measure/spacing_test.cc
          measure/window_test.cc pairwise/align_test.cc
          pairwise/pairs_test.cc series/prepare_test.cc series/recording_test.cc
          series/validate_test.cc subsequence/find_test.cc
          subsequence/overlap_group_collector_test.cc subsequence/watcher_test.cc
  LIBRARIES warpkin_reference hwy::hwy)

warpkin_test(analysis_test
  SOURCES eval/evaluation_test.cc eval/histogram_test.cc eval/recommend_test.cc eval/ties_test.cc
          eval/choose_test.cc eval/tune_test.cc eval/vote_test.cc snn/distance_test.cc snn/graph_cache_test.cc
          snn/snn_test.cc base/yielding_test.cc
          mining/clusters_test.cc
  LIBRARIES warpkin_reference)

warpkin_test(discovery_test
  SOURCES mining/discovery_property_test.cc mining/discovery_test.cc mining/tube_index_test.cc
  LIBRARIES warpkin_reference hwy::hwy)
