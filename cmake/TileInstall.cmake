# What `cmake --install` gives. Each component of the package has a file of
# targets, so that using one needs only that one's dependencies.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Tile)

# tile_install(<component> <target>...) exports TileX as Tile::X.
function(tile_install component)
  foreach(target ${ARGN})
    string(REGEX REPLACE "^Tile" "" name ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  endforeach()
  install(TARGETS ${ARGN} EXPORT Tile${component}
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT Tile${component} NAMESPACE Tile:: DESTINATION ${package})
endfunction()

function(tile_install_headers)
  install(DIRECTORY ${ARGN} TYPE INCLUDE FILES_MATCHING
    REGEX "\\.(h|h\\.inc|td)$" PATTERN CMakeFiles EXCLUDE)
endfunction()

tile_install(Runtime TileFormat TileRuntime TilePtxSim TileTensorIO)
tile_install(RuntimeC TileRuntimeC)
tile_install_headers(runtime/include/ capi/include/)

if(TARGET TileCpuDriver)
  tile_install(CpuDriver TileCpuDevice TileCpuDriver)
  tile_install_headers(runtime/drivers/cpu/include/)
endif()

if(TILE_BUILD_COMPILER)
  tile_install(Reductions TileReductions)
  tile_install(C TileC)
  get_property(folders GLOBAL PROPERTY TILE_FOLDERS)
  tile_install(Compiler TileMLIR ${folders} TileConversion TileDialectC)
  tile_install_headers(include/ ${PROJECT_BINARY_DIR}/include/
    runtime/reductions/include/)
  install(TARGETS tile-compile tile-lsp-server tile-opt tile-run)
  install(TARGETS TilePlugin DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

# They are kept where `find_package` doesn't look, as they only work installed.
set(staged ${PROJECT_BINARY_DIR}/CMakeFiles/Package)
configure_file(cmake/TileConfig.cmake.in ${staged}/TileConfig.cmake @ONLY)
write_basic_package_version_file(${staged}/TileConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES ${staged}/TileConfig.cmake ${staged}/TileConfigVersion.cmake
  DESTINATION ${package})
install(FILES LICENSE TYPE DOC)
