# The native parts of the benchmark bundle. They go to bench/native of the build.

find_package(Threads REQUIRED)
add_custom_target(bundle-tools)

# tile_add_to_bundle(<target> <name>) makes a binary that needs only the C library
# of a machine.
function(tile_add_to_bundle target name)
  set(folder ${PROJECT_BINARY_DIR}/bench/native)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SKIP_BUILD_RPATH ON
    RUNTIME_OUTPUT_DIRECTORY ${folder} LIBRARY_OUTPUT_DIRECTORY ${folder})
  target_link_options(${target} PRIVATE -static-libstdc++ -s
    LINKER:--as-needed,--gc-sections,--exclude-libs,ALL)
  add_dependencies(bundle-tools ${target})
endfunction()

add_library(TileCeiling MODULE ceiling/HostCeiling.cpp)
target_link_libraries(TileCeiling PRIVATE Threads::Threads)
target_compile_options(TileCeiling PRIVATE -O2)
tile_add_to_bundle(TileCeiling ceiling)

add_subdirectory(cub)
