add_library(cairn_test_node STATIC damage.c message_text.c requests.c solo.c test_host.c test_node.c
    tree_copy.c trial.c watching.c)
target_link_libraries(cairn_test_node PUBLIC cairn_node cairn_test_support PkgConfig::cmocka)

cairn_test(namespace_model_test unit cairn_test_node)
target_sources(namespace_model_test PRIVATE
    audience.c model/acls.c model/attributes.c model/entries.c model/generator.c model/leases.c
    model/operations.c model/paths.c model/permissions.c model/reads.c model/snapshots.c
    model/tree.c)
cairn_test(bad_edits_test unit cairn_test_node)
cairn_test(large_tree_test unit cairn_test_node)
cairn_test(limits_test unit cairn_test_node)
cairn_test(namespace_test unit cairn_test_node)
cairn_test(privacy_test unit cairn_test_node)
cairn_test(repair_test unit cairn_test_node)
cairn_test(replay_test unit cairn_test_node)
cairn_test(request_fields_test unit cairn_test_node)
cairn_test(sessions_test unit cairn_test_node)
cairn_test(transaction_test unit cairn_test_node)
cairn_test(undelete_test unit cairn_test_node)
target_link_options(undelete_test PRIVATE LINKER:--wrap=view_get)
cairn_test(users_test unit cairn_test_node)
cairn_test(waiting_test unit cairn_test_node)

add_library(cairn_test_calm STATIC calm.c)
target_link_libraries(cairn_test_calm PUBLIC cairn_simulation)
cairn_test(catch_up_test unit cairn_test_calm)
cairn_test(full_disk_test unit cairn_test_calm)
cairn_test(rebuild_test unit cairn_test_calm)
cairn_test(rescue_test unit cairn_test_calm)
cairn_test(stall_test unit cairn_test_calm)
cairn_test(storage_test unit cairn_test_calm)

cairn_test(bad_log_test unit cairn_test_node)
cairn_test(clock_test unit)
target_link_options(clock_test PRIVATE LINKER:--wrap=clock_gettime)
cairn_test(editlog_test unit cairn_test_node)
cairn_test(image_test unit cairn_test_node)
cairn_test(lmdb_test unit cairn_test_node)
cairn_test(membership_test unit cairn_test_node)
cairn_test(pages_test unit cairn_test_node)
cairn_test(replica_test unit cairn_test_node)
cairn_test(store_test unit cairn_test_node)
cairn_test(trap_test unit cairn_test_node)
cairn_test(twin_test unit cairn_test_node)

# TSan finds nothing on one thread. A test here that starts more must have "thread" in its name.
if(CAIRN_SANITIZE STREQUAL thread)
    get_directory_property(programs TESTS)
    set_tests_properties(${programs} PROPERTIES
        ENVIRONMENT_MODIFICATION "CAIRN_TEST_FILTER=set:*thread*")
endif()
