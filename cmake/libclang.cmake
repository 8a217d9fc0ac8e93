# libclang is loaded on demand, so only its headers are used here. Their folder gives its version.
file(GLOB llvm_folders /usr/lib/llvm-*/include)
find_path(LIBCLANG_HEADERS clang-c/Index.h HINTS ${llvm_folders} NO_CMAKE_FIND_ROOT_PATH REQUIRED)
if(LIBCLANG_HEADERS MATCHES "llvm-([0-9]+)")
    set(libclang_file libclang-${CMAKE_MATCH_1}.so.1)
    set(libclang_packages "libclang1-${CMAKE_MATCH_1} libclang-common-${CMAKE_MATCH_1}-dev")
else()
    set(libclang_file libclang.so)
    set(libclang_packages libclang-dev)
endif()
set(LIBCLANG_PACKAGES "${libclang_packages}" CACHE INTERNAL "What the package suggests")
target_include_directories(corecast_probe SYSTEM PRIVATE ${LIBCLANG_HEADERS})
set_property(SOURCE src/probe/source/clang.c PROPERTY COMPILE_DEFINITIONS
             LIBCLANG_FILE="${libclang_file}" LIBCLANG_PACKAGES="${libclang_packages}")
