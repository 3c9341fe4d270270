# The C++ blocks of the runtime's page are compiled as they stand there.
set(page ${PROJECT_SOURCE_DIR}/docs/runtime.md)
add_custom_command(OUTPUT RuntimePage.inc
  COMMAND sed -n "/^```cpp/,/^```/{/^```/!p}" ${page} > RuntimePage.inc
  DEPENDS ${page}
  VERBATIM)

add_executable(docs-test RuntimePageTest.cpp RuntimePage.inc)
target_include_directories(docs-test PRIVATE ../unit/runtime ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(docs-test PRIVATE
  TileCompiler TileReductions TileTensorIO GTest::gtest_main)
tile_add_test_on_driver(docs-runtime ${TILE_SYSTEM_LAVAPIPE} docs-test Vulkan*)
