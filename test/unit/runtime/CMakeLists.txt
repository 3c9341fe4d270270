find_package(ZLIB REQUIRED)
find_program(TILE_SPIRV_AS spirv-as REQUIRED)
set(spirv ${CMAKE_CURRENT_BINARY_DIR}/Add.spv)
add_custom_command(OUTPUT ${spirv} DEPENDS Add.spvasm
  COMMAND ${TILE_SPIRV_AS} --target-env vulkan1.1 -o ${spirv}
          ${CMAKE_CURRENT_SOURCE_DIR}/Add.spvasm)

add_executable(runtime-test
  DeviceTest.cpp
  ExactSumsTest.cpp
  InlineDataTest.cpp
  LaunchPlanTest.cpp
  NpyTest.cpp
  ProbeTest.cpp
  ProgramTest.cpp
  QueueTest.cpp
  SoakTest.cpp
  ${spirv})
target_include_directories(runtime-test PRIVATE
  ${PROJECT_SOURCE_DIR}/runtime
  ${PROJECT_SOURCE_DIR}/runtime/drivers ${PROJECT_SOURCE_DIR}/runtime/core)
target_link_libraries(runtime-test
  PRIVATE TilePtxSim TileTensorIO GTest::gmock_main ZLIB::ZLIB)
set(object ${CMAKE_CURRENT_BINARY_DIR}/Kernels.o)
set(unresolved ${CMAKE_CURRENT_BINARY_DIR}/Unresolved.o)
# Its short names for the ops would hide types from the other files.
set_property(SOURCE LaunchPlanTest.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(runtime-test PRIVATE
  TILE_CPU_OBJECT="${object}"
  TILE_CPU_UNRESOLVED_OBJECT="${unresolved}"
  TILE_ADD_SPIRV="${spirv}"
  TILE_ADD_PTX="${CMAKE_CURRENT_SOURCE_DIR}/Add.ptx"
  TILE_ADD_WGSL="${CMAKE_CURRENT_SOURCE_DIR}/Add.wgsl")

if(TARGET TileCpuDriver)
  # The build's own flags might add a sanitizer, whose calls wouldn't link.
  set(compile ${CMAKE_C_COMPILER} -O2 -fPIC -c ${CMAKE_CURRENT_SOURCE_DIR}/Kernels.c
    $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>:-mno-outline-atomics>)
  if(CMAKE_C_COMPILER_TARGET)
    list(APPEND compile --target=${CMAKE_C_COMPILER_TARGET} --sysroot=${CMAKE_SYSROOT})
  endif()
  add_custom_command(OUTPUT ${object} ${unresolved} DEPENDS Kernels.c
    COMMAND ${compile} -o ${object}
    COMMAND ${compile} -o ${unresolved} -DTILE_UNRESOLVED
    COMMAND_EXPAND_LISTS)
  add_custom_target(runtime-test-objects DEPENDS ${object} ${unresolved})
  add_dependencies(runtime-test runtime-test-objects)
  target_sources(runtime-test PRIVATE CpuTest.cpp HostMemoryTest.cpp WithCpu.cpp)
  target_link_libraries(runtime-test PRIVATE TileCpuDriver)
  target_compile_definitions(runtime-test PRIVATE TILE_WITH_CPU)
endif()

if(TARGET TileWebGpuHeaders)
  target_sources(runtime-test PRIVATE WebGpuTest.cpp)
  target_link_libraries(runtime-test PRIVATE TileWebGpuHeaders)
endif()

find_path(TILE_CUDA_INCLUDE_DIR cuda.h
  HINTS ${CUDAToolkit_INCLUDE_DIRS}
        ${TILE_EXTRAS}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
if(TILE_CUDA_INCLUDE_DIR)
  target_sources(runtime-test PRIVATE CudaApiTest.cpp)
  target_include_directories(runtime-test SYSTEM PRIVATE ${TILE_CUDA_INCLUDE_DIR})
endif()

function(tile_add_test_on_driver name driver program filter)
  add_test(NAME ${name} COMMAND ${program} --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "VK_DRIVER_FILES=${driver};NODEVICE_SELECT=1"
    SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
endfunction()

# Runs NAME-test: the tests of Vulkan and of WebGPU on each software driver, and
# the rest once.
function(tile_add_runtime_tests name)
  add_test(NAME ${name} COMMAND ${name}-test --gtest_filter=-Vulkan*:WebGpu*)
  set(labels lavapipe lavapipe-new swiftshader)
  set(drivers ${TILE_SYSTEM_LAVAPIPE} ${TILE_EXTRA_LAVAPIPE} ${TILE_SWIFTSHADER})
  # The new lavapipe's allocations succeed beyond a limit on the address space.
  set(filters WebGpu* WebGpu*:-*OutOfMemory* WebGpu*)
  foreach(label driver filter IN ZIP_LISTS labels drivers filters)
    tile_add_test_on_driver(${name}-${label} ${driver} ${name}-test Vulkan*)
    tile_add_test_on_driver(${name}-${label}-webgpu ${driver} ${name}-test ${filter})
  endforeach()
endfunction()
tile_add_runtime_tests(runtime)

if(TARGET TileReductions)
  add_library(TileReductionsTests OBJECT ReductionsTest.cpp)
  target_link_libraries(TileReductionsTests PUBLIC TileReductions GTest::gtest_main)
  # Only the CPU's driver needs LLVM, so it has a program of its own.
  add_executable(reductions-cpu-test WithCpu.cpp)
  target_link_libraries(reductions-cpu-test PRIVATE TileReductionsTests TileCpuDriver)
  add_test(NAME reductions-cpu COMMAND reductions-cpu-test --gtest_filter=Cpu*)

  add_executable(reductions-test NoCpuTest.cpp)
  target_link_libraries(reductions-test PRIVATE TileReductionsTests)
  tile_add_runtime_tests(reductions)
  add_test(NAME reductions-libraries COMMAND ldd $<TARGET_FILE:reductions-test>)
  set_tests_properties(reductions-libraries PROPERTIES
    FAIL_REGULAR_EXPRESSION "lib(LLVM|MLIR|tbb)")
endif()
