add_library(cairn_test_mock STATIC fixture.c mock.c)
target_link_libraries(cairn_test_mock PUBLIC cairn_client cairn_test_rpc)

cairn_test(router_test unit cairn_client)
cairn_test(router_random_test unit cairn_client)
cairn_test(settings_test unit cairn_client)
cairn_test(client_test unit cairn_test_mock)
cairn_test(admin_test unit cairn_test_mock)
cairn_test(bench_test unit cairn_bench)
