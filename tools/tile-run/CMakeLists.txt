tile_add_command(tile-run runMain Data.cpp Execute.cpp tile-run.cpp)
