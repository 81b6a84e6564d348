# Turns descriptors.bin into descriptors.cc, in the working folder.
file(READ descriptors.bin hex HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
file(WRITE descriptors.cc "#include <string_view>
namespace warpkin::server::http {
using namespace std::string_view_literals;
std::string_view ApiDescriptors() { return \"${bytes}\"sv; }
}
")
