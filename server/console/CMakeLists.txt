# Bundles the console and embeds it. The npm packages go into the build folder.
find_program(WARPKIN_NPM npm REQUIRED)

set(manifests package.json package-lock.json .npmrc)
list(TRANSFORM manifests PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_custom_command(
  OUTPUT node_modules/.package-lock.json
  COMMAND ${CMAKE_COMMAND} -E copy ${manifests} .
  COMMAND ${WARPKIN_NPM} ci --omit=dev --prefer-offline --loglevel=error
  DEPENDS ${manifests}
  COMMENT "Fetching esbuild and uPlot")

set(src ${CMAKE_CURRENT_SOURCE_DIR}/src)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* static/*)
add_custom_command(
  OUTPUT files.cc
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${CMAKE_CURRENT_BINARY_DIR}/node_modules
          node_modules/.bin/esbuild ${src}/main.ts ${src}/style.css --outdir=bundle --bundle --minify
          --format=esm --target=chrome111,firefox121,safari17 --log-level=warning
          "--banner:js=// Holds uPlot, under the licence at /uplot-license.txt."
  COMMAND ${CMAKE_COMMAND} -DSTATIC=${CMAKE_CURRENT_SOURCE_DIR}/static
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/node_modules/.package-lock.json ${sources} embed.cmake
  COMMENT "Bundling the console"
  VERBATIM)

add_library(warpkin_server_console STATIC files.h ${CMAKE_CURRENT_BINARY_DIR}/files.cc)
target_include_directories(warpkin_server_console PUBLIC ${PROJECT_SOURCE_DIR})
