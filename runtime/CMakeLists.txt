find_package(tl-expected REQUIRED)

add_library(TileRuntime INTERFACE)
target_include_directories(TileRuntime INTERFACE include)
target_link_libraries(TileRuntime INTERFACE tl::expected)
