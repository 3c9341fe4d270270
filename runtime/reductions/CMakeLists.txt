# One program for each target and entry, so that only what is used is parsed.
set(source ${CMAKE_CURRENT_SOURCE_DIR}/reductions.mlir)
set(programs)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(cpu_options --arch=neon)
else()
  set(cpu_options --arch=avx512,avx2,sse2)
endif()
foreach(target cpu cuda vulkan webgpu)
  foreach(op sum min max argmin argmax)
    foreach(type f32 i32 u32)
      set(program ${target}-${op}_${type}.tile)
      add_custom_command(OUTPUT ${program} DEPENDS tile-compile ${source}
        COMMAND tile-compile ${source} --target=${target} --entry=${op}_${type}
                ${${target}_options} -o ${program})
      list(APPEND programs ${program})
    endforeach()
  endforeach()
endforeach()

add_executable(embed-programs embed-programs.cpp)
target_link_libraries(embed-programs PRIVATE ZLIB::ZLIB)
set_target_properties(embed-programs PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT Embedded.cpp DEPENDS embed-programs ${programs}
  COMMAND embed-programs Embedded.cpp ${programs})

add_library(TileReductions STATIC
  Reductions.cpp ${CMAKE_CURRENT_BINARY_DIR}/Embedded.cpp)
target_include_directories(TileReductions
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE .)
target_link_libraries(TileReductions PUBLIC TileRuntime PRIVATE ZLIB::ZLIB)
