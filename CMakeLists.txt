cmake_minimum_required(VERSION 3.25)
project(Tile VERSION 0.2.0 LANGUAGES C CXX)

option(TILE_BUILD_COMPILER "Build the compiler and the tools, which need MLIR" ON)
option(TILE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TILE_BUILD_PYTHON "Build the Python package, with the Python that has nanobind" OFF)
option(TILE_SELF_CONTAINED "Link MLIR, LLVM and the C++ library statically, as the wheel does" OFF)
option(TILE_WERROR "Treat warnings as errors" OFF)
option(TILE_WITH_WEBGPU "Build the WebGPU driver, if its headers are found" ON)
option(TILE_WITH_CPU "Build the CPU driver, which needs LLVM, even without the compiler" OFF)
set(TILE_EXTRAS ${PROJECT_SOURCE_DIR}/.deps CACHE PATH "A conda environment with what Debian lacks")
set(TILE_CARRIED "" CACHE PATH "What scripts/carry.py has gathered for the wheel")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Each of a target's files would parse and instantiate the same templates again.
option(CMAKE_UNITY_BUILD "Compile each target as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

add_compile_options(-Wall -Wextra -Wno-unused-parameter
  -Wno-missing-field-initializers -ffunction-sections -fdata-sections $<$<BOOL:${TILE_WERROR}>:-Werror>)

if(TILE_BUILD_TESTS)
  enable_testing()
  # Test builds keep their assertions, whatever the build type.
  add_compile_options(-UNDEBUG)
endif()

if(TILE_SELF_CONTAINED)
  # A process has only one libstdc++.so, and PyTorch may need a newer one.
  add_link_options(-static-libstdc++ LINKER:--gc-sections,--as-needed)
endif()

add_subdirectory(runtime)

if(TILE_BUILD_COMPILER)
  include(TileMLIR)
  add_subdirectory(include/tile)
  add_subdirectory(lib)
  add_subdirectory(tools)
endif()

# It comes after MLIR, so that both use the same LLVM.
if(TILE_BUILD_COMPILER OR TILE_WITH_CPU)
  add_subdirectory(runtime/drivers/cpu)
  add_subdirectory(examples/mpi)
endif()

add_subdirectory(capi)
if(TILE_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(NOT TILE_SELF_CONTAINED)
  include(TileInstall)
endif()

if(TILE_BUILD_TESTS)
  include(TileTestTools)
  include(TileJavaScript)
  # The benchmark bundle has the conformance suite, so it needs the tests.
  if(TILE_BUILD_COMPILER)
    add_subdirectory(bench)
  endif()
  add_subdirectory(test)
endif()
