# Writes files.cc, which defines FileAt, in the working folder. STATIC holds the files that need no
# bundling.
function(embed path type file)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  string(APPEND cases
         "  if (path == \"${path}\") return File{\"${type}; charset=utf-8\", \"${bytes}\"sv};\n")
  set(cases "${cases}" PARENT_SCOPE)
endfunction()

embed(/ text/html ${STATIC}/index.html)
embed(/icon.svg image/svg+xml ${STATIC}/icon.svg)
embed(/main.js text/javascript bundle/main.js)
embed(/style.css text/css bundle/style.css)
embed(/uplot-license.txt text/plain node_modules/uplot/LICENSE)

file(WRITE files.cc "#include \"server/console/files.h\"
namespace warpkin::server::console {
using namespace std::string_view_literals;
std::optional<File> FileAt(std::string_view path) {
${cases}  return std::nullopt;
}
}
")
