find_package(hwy CONFIG REQUIRED)

# warpkin_core_layer(FOLDER SOURCES file... USES folder... LIBRARIES target...) makes the library
# warpkin_core_FOLDER. Its files may include their own folder, the folders in USES, and common/.
function(warpkin_core_layer folder)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES;LIBRARIES" ${ARGN})
  list(TRANSFORM ARG_SOURCES PREPEND ${folder}/)
  list(TRANSFORM ARG_USES PREPEND warpkin_core_)
  add_library(warpkin_core_${folder} STATIC ${ARG_SOURCES})
  target_link_libraries(warpkin_core_${folder} PUBLIC warpkin_common ${ARG_USES} ${ARG_LIBRARIES})
  target_link_libraries(warpkin_core INTERFACE warpkin_core_${folder})
endfunction()

# The whole engine, for the server and the tests.
add_library(warpkin_core INTERFACE)

# The layers, from the lowest up.
warpkin_core_layer(base
  SOURCES group_queue.cc scheduler.cc
  LIBRARIES absl::core_headers absl::function_ref absl::statusor Threads::Threads)
warpkin_core_layer(series
  SOURCES channel_names.cc packed_times.cc placement.cc prepare.cc recording.cc retention.cc
          series.cc tag_value.cc validate.cc
  USES base
  LIBRARIES absl::flat_hash_map absl::flat_hash_set absl::str_format absl::strings absl::time)
warpkin_core_layer(split
  SOURCES cadence.cc naming.cc rule.cc splitter.cc
  USES base series)
warpkin_core_layer(measure
  SOURCES amount.cc comparison.cc spacing.cc window.cc
  USES series)
warpkin_core_layer(kernel
  SOURCES adjacent.cc envelope.cc keogh_bounds.cc lanes.cc paa_bounds.cc products.cc quantizer.cc
          sliding.cc sliding_webb.cc tubes.cc
  USES base series measure)
warpkin_core_layer(index
  SOURCES features.cc filter.cc metadata_index.cc paa.cc recording_set.cc recording_tree.cc
          segment.cc selection.cc settings.cc snapshot.cc snapshot_lists.cc
  USES base series measure kernel
  LIBRARIES absl::inlined_vector)
warpkin_core_layer(cascade
  SOURCES approximate_sort.cc cascade.cc exact_runner.cc options.cc paa_query.cc quantized_query.cc
          refiner.cc
  USES base series measure kernel index)
warpkin_core_layer(knn
  SOURCES batch_scan.cc product_filter.cc query_context.cc search.cc segment_scan.cc
          top_k_collector.cc
  USES base kernel index cascade)
warpkin_core_layer(subsequence
  SOURCES distance_memo.cc find.cc match_holder.cc matcher.cc non_overlap_threshold.cc
          overlap_group_collector.cc profile.cc range.cc shape_table.cc subsequence_scan.cc watcher.cc
  USES base series measure kernel index cascade knn)
warpkin_core_layer(pairwise
  SOURCES align.cc pairs.cc square_matrix.cc
  USES base measure index cascade)
warpkin_core_layer(snn
  SOURCES distance.cc graph.cc graph_cache.cc graph_editor.cc overlap.cc pairs.cc primary.cc
          reverse_search.cc search.cc
  USES base measure index cascade knn pairwise
  LIBRARIES absl::cleanup absl::hash)
warpkin_core_layer(eval
  SOURCES choose.cc classify.cc evaluate.cc evaluate_snn.cc evaluation_plan.cc histogram.cc
          margins.cc recommend.cc scoring.cc search_space.cc snn_control.cc ties.cc tune.cc vote.cc
  USES base series measure index cascade knn pairwise snn)
warpkin_core_layer(mining
  SOURCES anomalies.cc discovery.cc items.cc motifs.cc neighbor_bounds.cc pair_join.cc pair_pool.cc
          pair_refiner.cc period.cc series_anomalies.cc series_motifs.cc tube_index.cc
          barycenter.cc cluster_plan.cc clusters.cc eigenvectors.cc graph_partition.cc
          point_kmeans.cc spectrum.cc
  USES base series measure kernel index cascade knn subsequence pairwise snn)

# No flag here changes a result; they let the compiler vectorise plain loops.
foreach(folder base series measure kernel index cascade knn subsequence pairwise mining)
  target_compile_options(warpkin_core_${folder} PRIVATE
    $<$<CONFIG:Release>:-O3> -fno-math-errno -fno-trapping-math)
endforeach()

# Only the kernels see Highway. They need vectors of at least 128 bits, of a size known when
# compiling. Targets that add nothing for them are left out, to save build time.
target_link_libraries(warpkin_core_kernel PRIVATE hwy::hwy)
target_compile_definitions(warpkin_core_kernel PUBLIC
  HWY_BROKEN_EMU128=0 "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
