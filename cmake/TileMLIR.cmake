# Finds MLIR 22 and defines how a target that uses it is built.

find_package(MLIR 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})

# MLIR knows a trait by its name in __PRETTY_FUNCTION__, which GCC and Clang
# spell differently. With the other compiler, all links and no op verifies.
get_target_property(library MLIR LOCATION)
file(STRINGS ${library} spelling REGEX "getTypeName.*DesiredTypeName = " LIMIT_COUNT 1)
if(spelling MATCHES "with DesiredTypeName")
  set(TILE_MLIR_COMPILER GNU)
else()
  set(TILE_MLIR_COMPILER Clang)
endif()
if(NOT CMAKE_CXX_COMPILER_ID MATCHES ${TILE_MLIR_COMPILER})
  message(FATAL_ERROR "MLIR was built by a ${TILE_MLIR_COMPILER} compiler, so Tile must "
    "be too, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID}. Set CXX, such as to "
    "clang++-22 on Debian, and configure in an empty folder.")
endif()

# Headers and libraries. The shared libraries link in under a second.
add_library(TileMLIR INTERFACE)
target_include_directories(TileMLIR INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(TileMLIR SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include;${MLIR_INCLUDE_DIRS};${LLVM_INCLUDE_DIRS}>")
if(TILE_SELF_CONTAINED)
  # The archives are taken as files, as their targets link the shared libraries.
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
  list(JOIN archives , archives)
  find_package(ZLIB REQUIRED)
  find_package(zstd REQUIRED)
  add_library(TileLLVM INTERFACE)
  target_link_libraries(TileLLVM INTERFACE
    "$<LINK_GROUP:RESCAN,${archives}>" ZLIB::ZLIB zstd::libzstd_shared)
  target_link_libraries(TileMLIR INTERFACE TileLLVM)
else()
  target_link_libraries(TileMLIR INTERFACE MLIR LLVM)
endif()

# Parsing MLIR's headers is most of a file's compile time, so every target
# shares one precompiled header.
# Its path is part of each compile command, so ccache only works across
# checkouts if they keep it in one place.
set(TILE_PCH_DIR ${PROJECT_BINARY_DIR}/pch CACHE PATH "Where the precompiled header is built")
file(READ ${CMAKE_CURRENT_LIST_DIR}/Precompiled/CMakeLists.txt headers)
string(TOUPPER "CMAKE_CXX_FLAGS_${CMAKE_BUILD_TYPE}" type_flags)
string(MD5 variant "${headers} ${CMAKE_CXX_COMPILER} ${CMAKE_CXX_FLAGS} ${${type_flags}}")
add_subdirectory(${CMAKE_CURRENT_LIST_DIR}/Precompiled ${TILE_PCH_DIR}/${variant})

add_custom_target(TileGenerated)

# Makes `target` a user of MLIR, the generated headers and the precompiled one.
function(tile_use_mlir target)
  target_link_libraries(${target} PUBLIC TileMLIR)
  # The header is compiled as for a library, so executables must match.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC)
  target_precompile_headers(${target} REUSE_FROM TilePrecompiled)
  add_dependencies(${target} TileGenerated)
endfunction()

# tile_add_library(<name> <sources>... [LINKS <libraries>...])
function(tile_add_library name)
  cmake_parse_arguments(ARG "" "" "LINKS" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  tile_use_mlir(${name})
  target_link_libraries(${name} PUBLIC ${ARG_LINKS})
endfunction()

# tile_tablegen(<file.td> <output> <mlir-tblgen arguments>...)
function(tile_tablegen source output)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${path}
    COMMAND mlir-tblgen ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR}/include
            ${CMAKE_CURRENT_SOURCE_DIR}/${source}
            --write-if-changed -o ${path} -d ${path}.d
    DEPENDS ${source}
    DEPFILE ${path}.d
    COMMENT "Generating ${output}")
  string(MAKE_C_IDENTIFIER ${output} name)
  add_custom_target(Tile_${name} DEPENDS ${path})
  add_dependencies(TileGenerated Tile_${name})
endfunction()
