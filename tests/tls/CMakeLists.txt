cairn_test(check_test unit cairn_tls cairn_test_shell)
cairn_test(reload_test unit cairn_tls cairn_test_shell cairn_test_rpc)
cairn_test(door_test unit cairn_test_shell cairn_test_rpc)
