cairn_test(config_test unit cairn_config)
target_compile_definitions(config_test PRIVATE EXAMPLES="${PROJECT_SOURCE_DIR}/cluster-config")
