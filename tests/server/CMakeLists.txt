add_library(cairn_test_node STATIC damage.c requests.c solo.c test_host.c test_node.c trial.c)
target_link_libraries(cairn_test_node PUBLIC cairn_node cairn_test_support PkgConfig::cmocka)
