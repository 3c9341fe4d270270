# tile_add_python_test(<name> <folder> <variable=value>...)
function(tile_add_python_test name folder)
  add_test(NAME ${name}
    COMMAND ${TILE_PACKAGE_PYTHON} -B -m unittest discover -v -s ${folder})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;TILEREDUCE_CACHE=;${ARGN}")
endfunction()
tile_add_python_test(python ${CMAKE_CURRENT_SOURCE_DIR}
  VK_DRIVER_FILES=${TILE_SYSTEM_LAVAPIPE} NODEVICE_SELECT=1)

# Conda's PyTorch needs its own C++ library, and a build's extension would bring the
# system's first. The wheel has no such need.
set(peers ${TILE_EXTRAS}/envs/peers)
foreach(name torch jax engines)
  add_test(NAME python-${name} COMMAND ${peers}/bin/python -B -m unittest -v test_${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/frameworks)
  set_tests_properties(python-${name} PROPERTIES ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONDONTWRITEBYTECODE=1;TILEREDUCE_CACHE=${CMAKE_CURRENT_BINARY_DIR}/programs;LD_PRELOAD=${peers}/lib/libstdc++.so.6")
  if(NOT EXISTS ${peers}/bin/python)
    set_tests_properties(python-${name} PROPERTIES DISABLED ON)
  endif()
endforeach()

add_library(MockCuda SHARED mocked/MockCuda.cpp)
target_link_libraries(MockCuda PRIVATE TilePtxSim)
target_link_options(MockCuda PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(MockCuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
tile_add_python_test(python-mocked-cuda ${CMAKE_CURRENT_SOURCE_DIR}/mocked
  LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR})

# These take the wheel and the bundle that `./dev test` has built.
set(environment TILEREDUCE_CACHE= TILE_BUNDLE=${PROJECT_BINARY_DIR}/test/packages/bundle TILE_EXTRAS=${TILE_EXTRAS}
  VK_DRIVER_FILES=${TILE_SWIFTSHADER} NODEVICE_SELECT=1)
foreach(name wheel harness)
  add_test(NAME ${name}
    COMMAND ${TILE_PACKAGE_PYTHON} -B ${PROJECT_SOURCE_DIR}/test/bundle/test_${name}.py -v)
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 1800)
endforeach()
add_test(NAME harness-parts
  COMMAND ${TILE_PACKAGE_PYTHON} -B ${PROJECT_SOURCE_DIR}/test/bundle/test_parts.py -v)
set_tests_properties(harness-parts PROPERTIES
  ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/bench)
