add_subdirectory(Dialect)
add_subdirectory(Reference)
add_subdirectory(Compiler)
