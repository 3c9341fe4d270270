add_test(NAME embed-outside-projects
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/outside-projects.sh
          ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} -G${CMAKE_GENERATOR}
          -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}
          -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} --no-warn-unused-cli)
set_tests_properties(embed-outside-projects PROPERTIES
  ENVIRONMENT "VK_DRIVER_FILES=${TILE_SYSTEM_LAVAPIPE};NODEVICE_SELECT=1")

if(TILE_MLIR_COMPILER STREQUAL Clang)
  find_program(TILE_OTHER_COMPILER g++)
else()
  find_program(TILE_OTHER_COMPILER clang++)
endif()
if(TILE_OTHER_COMPILER)
  add_test(NAME embed-other-compiler
    COMMAND ${CMAKE_COMMAND} --fresh -S ${PROJECT_SOURCE_DIR} -B other-compiler
            -G${CMAKE_GENERATOR} -DMLIR_DIR=${MLIR_DIR}
            -DCMAKE_CXX_COMPILER=${TILE_OTHER_COMPILER})
  set_tests_properties(embed-other-compiler PROPERTIES
    PASS_REGULAR_EXPRESSION "MLIR was built by a ${TILE_MLIR_COMPILER} compiler")
endif()

add_executable(embed-test CachingCompilerTest.cpp CudaStreamsTest.cpp OwnHandlesTest.cpp)
target_include_directories(embed-test PRIVATE ../unit/runtime
  ${PROJECT_SOURCE_DIR}/runtime/drivers ${PROJECT_SOURCE_DIR}/runtime/core)
target_include_directories(embed-test SYSTEM PRIVATE ${TILE_VULKAN_INCLUDE_DIR})
find_library(TILE_VULKAN_LOADER vulkan REQUIRED)
target_link_libraries(embed-test PRIVATE TileRuntime
  TileCompiler TileDialectC TilePtxSim GTest::gmock_main ${TILE_VULKAN_LOADER})
add_test(NAME embed COMMAND embed-test --gtest_filter=-Vulkan*)
tile_add_test_on_driver(embed-lavapipe ${TILE_SYSTEM_LAVAPIPE} embed-test Vulkan*)
tile_add_test_on_driver(embed-swiftshader ${TILE_SWIFTSHADER} embed-test Vulkan*)

add_executable(c-api-test CApiTest.cpp)
target_include_directories(c-api-test SYSTEM PRIVATE ${TILE_VULKAN_INCLUDE_DIR})
target_link_libraries(c-api-test PRIVATE TileC GTest::gmock_main ${TILE_VULKAN_LOADER})
add_test(NAME c-api COMMAND c-api-test --gtest_filter=-Vulkan*)
tile_add_test_on_driver(c-api-lavapipe ${TILE_SYSTEM_LAVAPIPE} c-api-test Vulkan*)

if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(instruction_sets --arch=avx2,sse2)
endif()
add_custom_command(OUTPUT linked.o linked.h DEPENDS tile-compile Inputs/linked.mlir
  COMMAND tile-compile ${CMAKE_CURRENT_SOURCE_DIR}/Inputs/linked.mlir --target=cpu,cuda,vulkan
          ${instruction_sets} --emit=object -o linked.o --header=linked.h)
add_executable(linked-test LinkedTest.cpp linked.o linked.h)
target_include_directories(linked-test SYSTEM PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR} ${TILE_DLPACK_INCLUDE_DIR})
target_link_libraries(linked-test PRIVATE TileRuntimeC GTest::gmock_main)
add_test(NAME embed-linked COMMAND linked-test --gtest_filter=-Vulkan*)
tile_add_test_on_driver(embed-linked-lavapipe ${TILE_SYSTEM_LAVAPIPE} linked-test Vulkan*)
