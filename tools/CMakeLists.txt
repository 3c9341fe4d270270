# tile_add_command(<executable> <function> <sources>...) makes a library that
# defines that function of Commands.h, and an executable that calls it.
function(tile_add_command name function)
  tile_add_library(${name}-main ${ARGN} LINKS TileToolSupport)
  file(CONFIGURE OUTPUT main.cpp CONTENT "#include \"Commands.h\"
int main(int argc, char **argv) { return tile::tools::${function}(argc, argv); }
")
  add_executable(${name} ${CMAKE_CURRENT_BINARY_DIR}/main.cpp)
  target_link_libraries(${name} PRIVATE ${name}-main)
endfunction()

add_subdirectory(common)
add_subdirectory(tile-compile)
add_subdirectory(tile-lsp-server)
add_subdirectory(tile-opt)
add_subdirectory(tile-run)
if(TILE_BUILD_TESTS)
  add_subdirectory(tile-bench)
endif()
