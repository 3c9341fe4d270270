# The text of one reduction's module. It needs no MLIR.
add_library(TileToolReduction STATIC Formula.cpp Reduction.cpp)
target_include_directories(TileToolReduction PUBLIC .)
target_link_libraries(TileToolReduction PUBLIC TileTensorIO)

# Command lines and files. They need only LLVM's Support library, which one of
# the two targets below supplies.
add_library(TileToolBasics STATIC Files.cpp Tool.cpp)
target_include_directories(TileToolBasics SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(TileToolBasics PUBLIC TileToolReduction)
set_source_files_properties(Tool.cpp
  PROPERTIES COMPILE_DEFINITIONS TILE_VERSION="${PROJECT_VERSION}")

# For a tool that compiles.
tile_add_library(TileToolSupport Source.cpp
  LINKS TileToolBasics TileCompiler TileCpuDriver TileReference)

# For a tool that runs where there is no LLVM. The archives are named by path,
# as their targets would bring in Z3.
add_library(TileToolStandalone INTERFACE)
target_link_libraries(TileToolStandalone INTERFACE
  TileToolBasics $<TARGET_FILE:LLVMSupport> $<TARGET_FILE:LLVMDemangle>)
target_link_options(TileToolStandalone INTERFACE
  -static-libstdc++ -static-libgcc LINKER:--as-needed,--gc-sections)
