add_library(cairn_test_shell STATIC shell.c)
target_link_libraries(cairn_test_shell PUBLIC cairn_test_support PkgConfig::cmocka)
target_compile_definitions(cairn_test_shell PRIVATE
    BUILD_DIR="${PROJECT_BINARY_DIR}" SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(cairn_test_shell cairn)

cairn_test(formats_test unit cairn_cli_formats cairn_cli_common)
cairn_test(usage_test unit cairn_test_shell)
cairn_test(fs_command_test cluster cairn_test_shell)
cairn_test(dev_command_test cluster cairn_test_shell)
cairn_test(access_command_test cluster cairn_test_shell)
cairn_test(operations_command_test cluster cairn_test_shell)
cairn_test(completion_test cluster cairn_test_shell)
cairn_test(gnu_agreement_test cluster cairn_test_shell)
