# The package is put together in this folder of the build, for the tests.
find_package(Python 3.10 REQUIRED
  COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
set(TILE_PACKAGE_PYTHON ${Python_EXECUTABLE} PARENT_SCOPE)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.10 REQUIRED CONFIG)

nanobind_add_module(tilereduce_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
  src/Arrays.cpp src/Call.cpp src/Entries.cpp src/Module.cpp src/NumPyApi.cpp
  src/Reducer.cpp src/Resident.cpp src/Sources.cpp src/Threads.cpp src/Xla.cpp)
target_link_libraries(tilereduce_core PRIVATE TileShared)
target_link_options(tilereduce_core PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/src/exports.map)
set_target_properties(tilereduce_core PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY tilereduce)

if(TILE_SELF_CONTAINED)
  set_target_properties(tilereduce_core PROPERTIES
    INSTALL_RPATH $ORIGIN/lib INSTALL_RPATH_USE_LINK_PATH OFF)
  set_target_properties(TileC PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS tilereduce_core DESTINATION tilereduce)
  install(TARGETS TileC LIBRARY DESTINATION tilereduce/lib NAMELINK_SKIP)
endif()
if(TILE_CARRIED)
  install(DIRECTORY ${TILE_CARRIED}/lib DESTINATION tilereduce)
  install(DIRECTORY ${TILE_CARRIED}/licenses DESTINATION ${SKBUILD_METADATA_DIR})
endif()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tilereduce/*.py)
foreach(source ${sources})
  configure_file(${source} ${source} COPYONLY)
endforeach()
