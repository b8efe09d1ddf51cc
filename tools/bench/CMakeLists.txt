add_library(cairn_bench STATIC arguments.c bench.c benchmarks.c connections.c features.c
            feed_delay.c feed_history.c feed_idle.c guard.c histogram.c idlers.c light.c load.c
            lookout.c mirror.c stage.c step.c subtree.c summary.c tree.c workload.c)
target_link_libraries(cairn_bench PUBLIC cairn_cli_common)
