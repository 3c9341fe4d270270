# Private headers are included by their path below this folder.
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

# tile_add_folder(<folder> <libraries>...) makes all its sources into Tile<folder>.
function(tile_add_folder folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  tile_add_library(Tile${folder} ${sources} LINKS ${ARGN})
  set_property(GLOBAL APPEND PROPERTY TILE_FOLDERS Tile${folder})
endfunction()

tile_add_folder(Dialect)
tile_add_folder(Support TileDialect)
tile_add_folder(Kinds TileSupport)
tile_add_folder(Plan TileKinds TileFormat)
tile_add_folder(Readers TilePlan)

# The pipeline, in order.
tile_add_folder(Frontend TileSupport TileFormat)
tile_add_folder(Fuse TileFrontend TilePlan)
tile_add_folder(Select TileReaders)
tile_add_folder(Emit TileReaders)
tile_add_folder(Lower TileSupport)
tile_add_folder(Emulate TileSupport)
tile_add_folder(Target TileEmulate TileFormat)

tile_add_folder(Export TileFrontend TileKinds)
tile_add_folder(Outline TileFrontend TilePlan)
tile_add_folder(Reference TileDialect TileFormat)
tile_add_folder(Compiler TileExport TileOutline TileFuse TileSelect TileEmit TileLower TileTarget)
target_compile_definitions(TileCompiler PRIVATE TILE_VERSION="${PROJECT_VERSION}")

# The first two name specializations that other files define. The others use
# LLVM's namespace, whose names clash with MLIR's.
set_source_files_properties(Kinds/Combiner.cpp Readers/Geometry.cpp
  Compiler/Linkable/Header.cpp Compiler/Linkable/Object.cpp Target/Host/CodeGen.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The cache's keys hold the ID of the binary that the compiler is in.
target_link_options(TileCompiler INTERFACE LINKER:--build-id)

# All the passes of tile/Conversion/Passes.h.
add_library(TileConversion INTERFACE)
target_link_libraries(TileConversion INTERFACE TileCompiler)

# An application that compiles or interprets nearly always runs things too.
target_link_libraries(TileCompiler INTERFACE $<INSTALL_INTERFACE:Tile::Runtime>)
target_link_libraries(TileReference INTERFACE $<INSTALL_INTERFACE:Tile::Runtime>)
