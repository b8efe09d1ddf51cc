add_library(cairn_simulation STATIC simulation.c)
target_link_libraries(cairn_simulation PUBLIC cairn_test_node)

cairn_test(simulation_test unit cairn_simulation)
target_sources(simulation_test PRIVATE faults.c)
