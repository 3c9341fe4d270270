tile_add_command(tile-compile compileMain tile-compile.cpp)
