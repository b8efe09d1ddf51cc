add_library(cairn_hadoop_client STATIC hadoop_client.c)
target_link_libraries(cairn_hadoop_client PUBLIC cairn_config cairn_hadoop_framing PkgConfig::uuid)

add_library(cairn_bench STATIC arguments.c bench.c benchmarks.c connections.c features.c
            feed_delay.c feed_history.c feed_watchers.c guard.c hadoop_steps.c histogram.c light.c
            load.c lookout.c measurement.c mirror.c patterns.c schedule.c share.c stage.c step.c
            subtree.c summary.c tree.c workload.c zipf.c)
target_link_libraries(cairn_bench PUBLIC cairn_cli_common m PRIVATE cairn_hadoop_client)

add_executable(sample-fsimage sample_fsimage.c)
target_link_libraries(sample-fsimage PRIVATE cairn_import)
set_target_properties(sample-fsimage PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
