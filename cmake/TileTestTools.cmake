# Finds the software devices and the tools that tests use where they exist.
# TILE_EXTRAS is the conda environment in which ./dev puts what Debian lacks.

set(icd share/vulkan/icd.d)
set(lavapipe lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json lvp_icd.json)

find_file(TILE_SYSTEM_LAVAPIPE NAMES ${lavapipe} PATHS /usr/${icd} NO_DEFAULT_PATH)
find_file(TILE_EXTRA_LAVAPIPE NAMES ${lavapipe} PATHS ${TILE_EXTRAS}/${icd} NO_DEFAULT_PATH)
find_file(TILE_SWIFTSHADER vk_swiftshader_icd.json PATHS /usr/lib/chromium NO_DEFAULT_PATH)

# This asks nvcc where its toolkit is, since the one on PATH may be a wrapper.
find_package(CUDAToolkit QUIET)
find_program(TILE_NVCC nvcc HINTS ${CUDAToolkit_BIN_DIR} PATHS ${TILE_EXTRAS}/bin)
find_program(TILE_PTXAS ptxas HINTS ${CUDAToolkit_BIN_DIR} PATHS ${TILE_EXTRAS}/bin)

# The example's test has the settings of Open MPI alone.
if(TARGET mpi-sum)
  find_program(TILE_MPIRUN NAMES mpirun.openmpi mpirun)
endif()

# The first Python on PATH isn't always the one that has NumPy.
function(tile_has_numpy result python)
  execute_process(COMMAND ${python} -c "import numpy"
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(TILE_PYTHON python3 VALIDATOR tile_has_numpy REQUIRED)
