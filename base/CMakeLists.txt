add_library(cairn_base STATIC arena.c buffer.c check.c clock.c encoding.c error.c logger.c
            open_files.c text.c timings.c)
target_link_libraries(cairn_base PUBLIC Threads::Threads ${UNISTRING_LIBRARY} PRIVATE resolv)
