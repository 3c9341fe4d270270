# Private headers are included by their path below this folder.
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

add_subdirectory(Dialect)
add_subdirectory(Conversion)
add_subdirectory(Target)
add_subdirectory(Reference)
add_subdirectory(Compiler)
