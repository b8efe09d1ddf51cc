# A second build of the command, which stands for the next release.
get_target_property(libraries cairn LINK_LIBRARIES)
add_executable(cairn-next $<TARGET_OBJECTS:cairn> next_release.c)
target_link_libraries(cairn-next PRIVATE ${libraries} cairn_node)
target_link_options(cairn-next PRIVATE LINKER:--wrap=steward_step LINKER:--wrap=apply_batch)
set_target_properties(cairn-next PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

cairn_test(upgrade_test cluster cairn_test_shell)
add_dependencies(upgrade_test cairn-next)

add_executable(load load.c)
target_link_libraries(load PRIVATE cairn_test_cluster)
add_test(NAME operations_guide_test
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/follow-guide ${PROJECT_BINARY_DIR})
set_tests_properties(operations_guide_test PROPERTIES LABELS faults SKIP_RETURN_CODE 77 TIMEOUT 300)
add_dependencies(faults load cairn-next)
