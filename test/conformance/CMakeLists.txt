find_package(SPIRV-Tools REQUIRED)

add_executable(tile-conformance
  cases/Custom.cpp
  cases/Descriptions.cpp
  cases/Faults.cpp
  cases/Kernels.cpp
  cases/Numerics.cpp
  cases/Programs.cpp
  cases/Shapes.cpp
  cases/Stated.cpp
  cases/Types.cpp
  Case.cpp
  Compare.cpp
  Data.cpp
  DeviceRunner.cpp
  Launcher.cpp
  ModuleChecker.cpp
  Oracle.cpp
  Patterns.cpp
  Reduction.cpp
  ReferenceRunner.cpp
  Report.cpp
  tile-conformance.cpp)
tile_use_mlir(tile-conformance)
target_include_directories(tile-conformance PRIVATE .)
target_link_libraries(tile-conformance PRIVATE
  TileCompiler TileReference SPIRV-Tools-static)

# tile_add_conformance(<name> <arguments>... [ENVIRONMENT <variable=value>...])
function(tile_add_conformance name)
  cmake_parse_arguments(ARG "" "" "ENVIRONMENT" ${ARGN})
  add_test(NAME conformance-${name}
    COMMAND tile-conformance ${ARG_UNPARSED_ARGUMENTS})
  set_tests_properties(conformance-${name} PROPERTIES
    ENVIRONMENT "${ARG_ENVIRONMENT}" LABELS conformance SKIP_RETURN_CODE 77
    TIMEOUT 1800)
endfunction()

tile_add_conformance(reference --device=reference)
tile_add_conformance(cuda --device=cuda)
tile_add_conformance(cuda-sim --device=cuda-sim
  --ptxas=$<$<BOOL:${TILE_PTXAS}>:${TILE_PTXAS}>)

# A driver that wasn't found leaves a path that names no file. The loader then
# has no device, which the suite reports as absent.
tile_add_conformance(lavapipe-22 --device=vulkan
  ENVIRONMENT VK_DRIVER_FILES=${TILE_SYSTEM_LAVAPIPE})
tile_add_conformance(swiftshader --device=vulkan
  ENVIRONMENT VK_DRIVER_FILES=${TILE_SWIFTSHADER})

# The whole table runs at one subgroup size, and at the others the groups that
# depend on it most, and f64, whose lanes fill the widest vectors.
set(by_subgroup "--filter=^(faults|kernels|schedules|shapes|custom)/|f64")
foreach(size 4 8 16)
  math(EXPR bits "32 * ${size}")
  set(filter ${by_subgroup})
  if(size EQUAL 8)
    set(filter)
  endif()
  tile_add_conformance(lavapipe-26-subgroup-${size}
    --device=vulkan --subgroup-size=${size} ${filter}
    ENVIRONMENT VK_DRIVER_FILES=${TILE_EXTRA_LAVAPIPE}
                LP_NATIVE_VECTOR_WIDTH=${bits})
endforeach()
