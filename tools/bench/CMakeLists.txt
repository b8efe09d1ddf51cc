add_library(cairn_bench STATIC arguments.c bench.c benchmarks.c features.c guard.c histogram.c load.c
            stage.c step.c subtree.c summary.c tree.c workload.c)
target_link_libraries(cairn_bench PUBLIC cairn_cli_common)
