add_test(NAME console
         COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_property(TEST console PROPERTY ENVIRONMENT_MODIFICATION
  PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
