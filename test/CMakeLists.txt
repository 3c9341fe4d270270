find_package(GTest REQUIRED)

if(TILE_BUILD_COMPILER)
  find_program(TILE_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
  # conda-forge keeps LLVM's test tools apart from the others.
  find_program(TILE_FILECHECK FileCheck REQUIRED
    HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)
  configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
  add_test(NAME lit
    COMMAND ${TILE_LIT} -sv --show-unsupported ${CMAKE_CURRENT_BINARY_DIR})
endif()

if(CMAKE_CXX_FLAGS MATCHES -fsanitize=address)
  add_library(KeepLoaded MODULE KeepLoaded.c)
endif()

add_subdirectory(fuzz)
add_subdirectory(unit/ptxsim)
add_subdirectory(unit/runtime)

if(TARGET TileCpuDriver)
  add_subdirectory(conformance)
endif()

if(TILE_BUILD_COMPILER)
  add_subdirectory(docs)
  add_subdirectory(embed)
  add_subdirectory(${PROJECT_SOURCE_DIR}/runtime/js/test js)
endif()

if(TILE_BUILD_PYTHON)
  add_subdirectory(python)
endif()
