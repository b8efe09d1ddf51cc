add_library(cairn_cli_common STATIC options.c output.c progress.c report.c)
target_link_libraries(cairn_cli_common PUBLIC cairn_client cairn_config PkgConfig::jansson)
