set_source_files_properties(Server.cpp PROPERTIES
  COMPILE_DEFINITIONS TILE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# The other end of --server. It is all that a build without the compiler has, as
# that of `./dev aarch64`.
add_executable(launch-server launch-server.cpp)
if(NOT TILE_BUILD_COMPILER)
  target_sources(launch-server PRIVATE
    Compare.cpp Data.cpp Frames.cpp Launcher.cpp NativeLauncher.cpp Planning.cpp Server.cpp)
  target_include_directories(launch-server SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  target_link_libraries(launch-server PRIVATE TileCpuDriver TileTensorIO LLVM)
  return()
endif()
target_link_libraries(launch-server PRIVATE TileSuiteRemote LLVM)

find_package(SPIRV-Tools REQUIRED)

# The table, and all that runs it. It reaches Tile through libtile, and needs no
# MLIR, and of LLVM only Support.
add_library(TileSuite STATIC
  cases/Atomics.cpp
  cases/Custom.cpp
  cases/Descriptions.cpp
  cases/Exact.cpp
  cases/Faults.cpp
  cases/Fusion.cpp
  cases/Gradients.cpp
  cases/Indices.cpp
  cases/Joins.cpp
  cases/Kernels.cpp
  cases/Linalg.cpp
  cases/Masks.cpp
  cases/Chains.cpp
  cases/Numerics.cpp
  cases/OddShapes.cpp
  cases/Pieces.cpp
  cases/Prints.cpp
  cases/Programs.cpp
  cases/Random.cpp
  cases/Readers.cpp
  cases/Scans.cpp
  cases/Segments.cpp
  cases/Shapes.cpp
  cases/Stated.cpp
  cases/Statistics.cpp
  cases/Strips.cpp
  cases/Tunings.cpp
  cases/Types.cpp
  cases/Vectors.cpp
  cases/Views.cpp
  random/KernelWriter.cpp
  random/RandomControl.cpp
  random/RandomGraph.cpp
  random/RandomKernel.cpp
  random/RandomOp.cpp
  random/RandomReduction.cpp
  random/RandomSchedule.cpp
  random/RandomSteps.cpp
  Case.cpp
  Compare.cpp
  Data.cpp
  DeviceRunner.cpp
  Dice.cpp
  Launcher.cpp
  ModuleChecker.cpp
  NativeLauncher.cpp
  Oracle.cpp
  Pairs.cpp
  Patterns.cpp
  Reduction.cpp
  ReferenceRunner.cpp
  Report.cpp
  Suite.cpp
  Toolchain.cpp
  Workers.cpp
  ${PROJECT_SOURCE_DIR}/tools/common/Files.cpp)
target_include_directories(TileSuite PUBLIC .)
target_include_directories(TileSuite SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(TileSuite PUBLIC TileShared PRIVATE SPIRV-Tools-static)

# What talks to another process: launch-server, or a script in js/.
add_library(TileSuiteRemote STATIC Frames.cpp Planning.cpp RemoteLauncher.cpp Server.cpp)
target_link_libraries(TileSuiteRemote PUBLIC TileSuite)

add_library(TileSuiteMain OBJECT tile-conformance.cpp)
target_link_libraries(TileSuiteMain PUBLIC TileSuiteRemote)
add_executable(tile-conformance)
target_link_libraries(tile-conformance PRIVATE TileSuiteMain LLVM)

# The same for the bundle, over the wheel's libtile. LLVM's archives are taken as
# files, as their targets bring shared libraries along.
add_executable(bundled-conformance EXCLUDE_FROM_ALL)
target_link_libraries(bundled-conformance PRIVATE
  TileSuiteMain $<TARGET_FILE:LLVMSupport> $<TARGET_FILE:LLVMDemangle>)
tile_add_to_bundle(bundled-conformance tile-conformance)

# tile_add_suite_test(<name> <command>... [ENVIRONMENT <variable=value>...])
function(tile_add_suite_test name)
  cmake_parse_arguments(ARG "" "" "ENVIRONMENT" ${ARGN})
  add_test(NAME conformance-${name} COMMAND ${ARG_UNPARSED_ARGUMENTS})
  set_tests_properties(conformance-${name} PROPERTIES
    ENVIRONMENT "${ARG_ENVIRONMENT}" LABELS conformance SKIP_RETURN_CODE 77
    TIMEOUT 3600)
endfunction()

# CTest already runs a test on each core.
function(tile_add_conformance name)
  tile_add_suite_test(${name} tile-conformance --jobs=1 ${ARGN})
endfunction()

# A software device has a tuning of its own. Any tuning that is given starts from
# the defaults instead, and so runs the kernels that a GPU would.
set(as_gpu --tuning=staging=true)

tile_add_conformance(reference --device=reference)
tile_add_conformance(cpu --device=cpu)
set(by_width "--filter=^(strips|rounding|custom|kernels|exact/(kernel|permuted))/")
tile_add_conformance(cpu-baseline --device=cpu --as=baseline ${by_width})
tile_add_conformance(cpu-wide --device=cpu --as=wide-vectors "--filter=^(strips|edited)/")
# `./dev aarch64` rests on this route.
tile_add_conformance(cpu-served --device=cpu --server=$<TARGET_FILE:launch-server>
  "--filter=^(stated|errors|prints|repeatable)/")
tile_add_conformance(cuda --device=cuda)
set(reparsed --reparse "--filter=^(fusion|graphs|linalg|programs|views|gradients|exact/(fused|unrounded))")
tile_add_conformance(cpu-reparsed --device=cpu ${reparsed})
tile_add_conformance(cuda-sim-reparsed --device=cuda-sim ${reparsed} --share=1/3)
tile_add_conformance(cuda-sim --device=cuda-sim
  --ptxas=$<$<BOOL:${TILE_PTXAS}>:${TILE_PTXAS}>)

# Software drivers are slow to compile, so the three main ones of Vulkan and of
# WebGPU each take a share of the table, unless TILE_WHOLE_TABLE=1.
#
# A driver that wasn't found leaves a path that names no file. The loader then
# has no device, which the suite reports as absent.
tile_add_conformance(lavapipe-22 --device=vulkan --share=1/3
  ENVIRONMENT VK_DRIVER_FILES=${TILE_SYSTEM_LAVAPIPE})
tile_add_conformance(swiftshader --device=vulkan --share=2/3
  ENVIRONMENT VK_DRIVER_FILES=${TILE_SWIFTSHADER})

# Without a desktop, Mesa's layer that orders devices prints errors under wgpu.
function(tile_add_webgpu_conformance name driver)
  tile_add_conformance(webgpu-${name} --device=webgpu ${ARGN}
    ENVIRONMENT VK_DRIVER_FILES=${driver} NODEVICE_SELECT=1
                LP_NATIVE_VECTOR_WIDTH=256)
endfunction()
tile_add_webgpu_conformance(subgroups ${TILE_EXTRA_LAVAPIPE} --subgroup-size=8
  ${as_gpu} --share=1/3)
tile_add_webgpu_conformance(no-subgroups ${TILE_SWIFTSHADER} --hide-subgroups
  --share=2/3)
tile_add_webgpu_conformance(lavapipe-22 ${TILE_SYSTEM_LAVAPIPE} --share=2/3
  "--filter=^(faults/loop-limit|stated|rounding/pairs|exact)/")

# Every group runs at one subgroup size, and at the others those that depend on
# it most, and f64, whose lanes fill the widest vectors.
set(by_subgroup "--filter=^(faults|kernels|schedules|shapes|custom)/|f64")
set(sizes 4 8 16)
set(shares 2/3 3/3 1/3)
foreach(size share IN ZIP_LISTS sizes shares)
  math(EXPR bits "32 * ${size}")
  set(filter ${by_subgroup})
  if(size EQUAL 8)
    set(filter)
  elseif(size EQUAL 16)
    # At this size the driver crashes on the 64-bit masks of f64 on integers.
    list(APPEND filter "--except=(^(rounding|exact|atomics|statistics|chains|gradients|walks)/|prod-|zero/var-).*f64")
  endif()
  tile_add_conformance(lavapipe-26-subgroup-${size}
    --device=vulkan --subgroup-size=${size} ${filter} ${as_gpu} --share=${share}
    ENVIRONMENT VK_DRIVER_FILES=${TILE_EXTRA_LAVAPIPE}
                LP_NATIVE_VECTOR_WIDTH=${bits})
endforeach()

add_executable(planning-test PlanningTest.cpp random/RandomCall.cpp random/RandomProgram.cpp)
target_link_libraries(planning-test PRIVATE TileSuiteRemote LLVM GTest::gtest_main)

find_library(TILE_MPFR mpfr REQUIRED)
add_executable(oracle-test MergedSumsTest.cpp Mpfr.cpp OracleTest.cpp StatisticsTest.cpp)
target_link_libraries(oracle-test PRIVATE TileSuite LLVM ${TILE_MPFR} GTest::gtest_main)
tile_add_suite_test(oracle oracle-test)

add_executable(elementwise-test
  elementwise/Apply.cpp elementwise/IntegerTest.cpp elementwise/MathTest.cpp)
target_link_libraries(elementwise-test PRIVATE TileSuiteRemote LLVM ${TILE_MPFR} GTest::gtest)
function(tile_add_elementwise name)
  tile_add_suite_test(elementwise-${name} elementwise-test ${ARGN})
endfunction()
if(NOT TILE_NVCC)
  set(without_libdevice --gtest_filter=-*Math*)
endif()
tile_add_elementwise(reference --device=reference --gtest_filter=*Math*)
tile_add_elementwise(cpu --device=cpu)
tile_add_elementwise(cuda-sim --device=cuda-sim ${without_libdevice})
tile_add_elementwise(lavapipe-26 --device=vulkan
  ENVIRONMENT VK_DRIVER_FILES=${TILE_EXTRA_LAVAPIPE} LP_NATIVE_VECTOR_WIDTH=256)
tile_add_elementwise(lavapipe-22 --device=vulkan --hide-i64
  ENVIRONMENT VK_DRIVER_FILES=${TILE_SYSTEM_LAVAPIPE})
tile_add_elementwise(webgpu-lavapipe-22 --device=webgpu
  ENVIRONMENT VK_DRIVER_FILES=${TILE_SYSTEM_LAVAPIPE} NODEVICE_SELECT=1)
tile_add_elementwise(webgpu-swiftshader --device=webgpu
  ENVIRONMENT VK_DRIVER_FILES=${TILE_SWIFTSHADER} NODEVICE_SELECT=1)

add_executable(gradient-test GradientTest.cpp random/RandomChain.cpp)
tile_use_mlir(gradient-test)
target_link_libraries(gradient-test PRIVATE
  TileCompiler TileReference TileSuite GTest::gtest_main)
tile_add_suite_test(gradients gradient-test)

add_executable(browser-test BrowserTest.cpp)
target_link_libraries(browser-test PRIVATE TileSuiteRemote LLVM GTest::gmock_main)

tile_add_conformance(chromium --device=chromium --share=3/3)
tile_add_suite_test(chromium-faults browser-test)
tile_add_suite_test(planning planning-test)
foreach(name chromium chromium-faults planning)
  tile_use_node(conformance-${name})
endforeach()
set_tests_properties(conformance-chromium-faults conformance-planning
  PROPERTIES SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")

add_executable(workers-test WorkersTest.cpp)
target_link_libraries(workers-test PRIVATE TileSuite LLVM GTest::gmock_main)
tile_add_suite_test(workers workers-test)
