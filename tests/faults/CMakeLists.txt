add_library(cairn_test_faults STATIC blows.c churn.c disk.c etcd.c harm.c history.c indexer.c network.c
    ordeal.c picture.c relay.c stock.c)
target_link_libraries(cairn_test_faults PUBLIC cairn_test_cluster)
target_compile_definitions(cairn_test_faults PRIVATE
    CHECKER_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}/checker" OUTPUT_DIR="${CMAKE_CURRENT_BINARY_DIR}")

add_custom_target(faults)
foreach(subject damage disk etcd feed follow mix partition process store)
    cairn_test(fault_${subject}_test faults cairn_test_faults)
    # Every wait in them is bounded, and long runs need the time.
    set_tests_properties(fault_${subject}_test PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 3600)
    add_dependencies(faults fault_${subject}_test)
endforeach()

# CAIRN_TEST_LOCK=etcd does the same for all the others.
add_test(NAME fault_mix_with_etcd_test COMMAND fault_mix_test)
set_tests_properties(fault_mix_with_etcd_test PROPERTIES LABELS faults TIMEOUT 600
    ENVIRONMENT "CAIRN_TEST_LOCK=etcd;CAIRN_TEST_FAILOVERS=11")

add_test(NAME history_checker_test COMMAND go test -buildvcs=false
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/checker)
set_tests_properties(history_checker_test PROPERTIES LABELS faults TIMEOUT 600)
