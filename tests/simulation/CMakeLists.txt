# The linker sends these calls to the stand-ins (wrap.h). It can do so for LMDB's too only if that
# is linked statically.
set(wrapped
    close fdatasync fsync ftruncate link malloc mkdir open posix_fadvise pwrite rename rmdir scandir
    statvfs unlink writev
    logger_write own_memory_bytes store_mark tail_trim)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
find_library(LMDB_ARCHIVE liblmdb.a HINTS ${lmdb_LIBDIR} REQUIRED)

add_library(cairn_simulation STATIC
    authors.c
    checks.c client.c coverage.c disk.c disk_file.c durable_log.c errand.c faults.c followers.c
    history.c keeper.c litter.c machine.c network.c readers.c relay.c reshaper.c ruin.c run.c
    simulation.c stalemate.c streams.c subscriber.c syscalls.c tails.c tap.c trace.c)
target_link_libraries(cairn_simulation PUBLIC
    $<LINK_LIBRARY:WHOLE_ARCHIVE,${LMDB_ARCHIVE}> cairn_test_node cairn_client)
target_link_options(cairn_simulation INTERFACE ${wrapped} LINKER:--undefined=__wrap_open)

add_executable(simulate simulate.c)
target_link_libraries(simulate PRIVATE cairn_simulation)

cairn_test(simulation_test unit cairn_simulation)
cairn_test(disk_test unit cairn_simulation)
cairn_test(scenario_test unit cairn_simulation)

# Each start has other addresses and another directory, and two jobs share the seeds out by chance.
# Some of these seeds have followers.
add_test(NAME seeds_replay_across_processes COMMAND sh -c
    [[one=$("$0" 295 12 1) && two=$("$0" 295 12 2) && test "${one% in *}" = "${two% in *}"]]
    $<TARGET_FILE:simulate>)
set_tests_properties(seeds_replay_across_processes PROPERTIES LABELS unit TIMEOUT 600)

cairn_skip_under_tsan(scenario_test seeds_replay_across_processes)
