# Compiler settings that every target of the project shares.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(WARPKIN_CCACHE ccache)
if(WARPKIN_CCACHE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${WARPKIN_CCACHE})
endif()

# Highway 1.0 compiles its NEON code only with the crypto extension, though the kernels use none of it.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  add_compile_options(-march=armv8-a+crypto)
endif()

# A fused multiply-add rounds differently, and answers must not depend on the CPU.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
