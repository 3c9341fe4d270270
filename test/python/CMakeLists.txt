add_test(NAME python
  COMMAND ${TILE_PACKAGE_PYTHON} -B -m unittest discover -v -s ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python PROPERTIES ENVIRONMENT
  "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
