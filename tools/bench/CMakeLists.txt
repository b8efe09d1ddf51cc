add_library(cairn_bench STATIC arguments.c bench.c histogram.c load.c summary.c tree.c workload.c)
target_link_libraries(cairn_bench PUBLIC cairn_cli_common)
