tile_add_node_test(js-build ${PROJECT_SOURCE_DIR}/runtime/js/tools/build.js)
foreach(name compiled example manual package plan program reductions runtime)
  tile_add_node_test(js-${name} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.test.js)
endforeach()
