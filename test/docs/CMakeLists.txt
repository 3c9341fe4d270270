# The C++ blocks of these pages are compiled as they stand there.
set(pages ${PROJECT_SOURCE_DIR}/docs/runtime.md ${PROJECT_SOURCE_DIR}/docs/embedding.md)
add_custom_command(OUTPUT RuntimePage.inc
  COMMAND sed -n "/^```cpp/,/^```/{/^```/!p}" ${pages} > RuntimePage.inc
  DEPENDS ${pages}
  VERBATIM)

add_executable(docs-test RuntimePageTest.cpp RuntimePage.inc)
target_include_directories(docs-test PRIVATE ../unit/runtime ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(docs-test PRIVATE
  TileCompiler TileReductions TileTensorIO GTest::gtest_main)
tile_add_test_on_driver(docs-runtime ${TILE_SYSTEM_LAVAPIPE} docs-test Vulkan*)

# The peers' Python has PyTorch and JAX. Without it, the blocks that use them skip.
if(TILE_BUILD_PYTHON)
  set(python ${TILE_PACKAGE_PYTHON})
  set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python TILEREDUCE_CACHE= JAX_PLATFORMS=cpu)
  set(peers ${TILE_EXTRAS}/envs/peers)
  if(EXISTS ${peers}/bin/python)
    set(python ${peers}/bin/python)
    list(APPEND environment LD_PRELOAD=${peers}/lib/libstdc++.so.6)
  endif()
  add_test(NAME docs-python COMMAND ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/Inputs/doctests.py)
  set_tests_properties(docs-python PROPERTIES ENVIRONMENT "${environment}")
endif()
