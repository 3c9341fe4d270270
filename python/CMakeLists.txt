# The package is put together in this folder of the build, for the tests.
find_package(Python 3.10 REQUIRED
  COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
set(TILE_PACKAGE_PYTHON ${Python_EXECUTABLE} PARENT_SCOPE)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.10 REQUIRED CONFIG)

nanobind_add_module(tilereduce_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
  src/Arrays.cpp src/Entries.cpp src/Module.cpp src/Reducer.cpp)
target_link_libraries(tilereduce_core PRIVATE
  TileCompiler TileCpuDriver TileToolReduction)
# Other libraries in the process have an MLIR of their own, so none of what this
# one instantiates is exported.
target_link_options(tilereduce_core PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(tilereduce_core PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY tilereduce)
install(TARGETS tilereduce_core DESTINATION tilereduce
  COMPONENT python EXCLUDE_FROM_ALL)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tilereduce/*.py)
foreach(source ${sources})
  configure_file(${source} ${source} COPYONLY)
endforeach()
