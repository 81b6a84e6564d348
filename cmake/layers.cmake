# Makes the build fail if a file includes a header that its target does not link. All targets share
# one include root, so the compiler alone would let any folder reach into any other.

# Sets `out` to the targets that are defined in `folder` and below.
function(warpkin_targets_in folder out)
  get_property(found DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  get_property(children DIRECTORY ${folder} PROPERTY SUBDIRECTORIES)
  set(all ${found})
  foreach(child IN LISTS children)
    warpkin_targets_in(${child} below)
    list(APPEND all ${below})
  endforeach()
  set(${out} "${all}" PARENT_SCOPE)
endfunction()

# Sets `out` to the target itself, what it links, and what those offer to their users.
function(warpkin_visible_targets target out)
  get_property(links TARGET ${target} PROPERTY LINK_LIBRARIES)
  get_property(offers TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  set(pending ${links} ${offers})
  set(visible ${target})
  while(pending)
    list(POP_FRONT pending next)
    string(REGEX REPLACE "^\\$<BUILD_INTERFACE:(.*)>$" "\\1" next ${next})
    if(next IN_LIST visible OR next MATCHES "^\\$<")
      continue()
    endif()
    list(APPEND visible ${next})
    # A library that was found in another folder is no target here, and only its name matters.
    if(TARGET ${next})
      get_property(offers TARGET ${next} PROPERTY INTERFACE_LINK_LIBRARIES)
      list(APPEND pending ${offers})
    endif()
  endwhile()
  set(${out} ${visible} PARENT_SCOPE)
endfunction()

function(warpkin_check_layers)
  warpkin_targets_in(${PROJECT_SOURCE_DIR} targets)
  set(table "")
  foreach(target IN LISTS targets)
    get_property(source_folder TARGET ${target} PROPERTY SOURCE_DIR)
    get_property(sources TARGET ${target} PROPERTY SOURCES)
    file(RELATIVE_PATH home ${PROJECT_SOURCE_DIR} ${source_folder})
    if(home MATCHES "^tests")
      continue()
    endif()
    warpkin_visible_targets(${target} visible)
    string(APPEND table "set(visible_${target} ${visible})\n")
    # A folder belongs to the targets with sources in it, or to one that has no sources at all.
    if(NOT sources)
      string(APPEND table "list(APPEND owners_${home} ${target})\n")
    endif()
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${source_folder})
      cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      cmake_path(GET source PARENT_PATH folder)
      string(APPEND table "list(APPEND [[owners_${folder}]] ${target})\n")
    endforeach()
  endforeach()
  file(WRITE ${PROJECT_BINARY_DIR}/layer-table.cmake "${table}")
  add_custom_target(layers ALL
    COMMAND ${CMAKE_COMMAND} -DTABLE=${PROJECT_BINARY_DIR}/layer-table.cmake
            -P ${PROJECT_SOURCE_DIR}/cmake/check-includes.cmake
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Checking includes against links")
endfunction()
