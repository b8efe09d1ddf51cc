/* A line on a terminal that shows how far long work has come. Short work shows none. */
#ifndef TOOLS_COMMON_PROGRESS_H
#define TOOLS_COMMON_PROGRESS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* All zeros shows nothing. */
struct progress {
    FILE *terminal;
    const char *verb; /* As in "1200 entries loaded". */
    uint64_t due_ms;
    atomic_uint_fast64_t total; /* Gives the line a bar. 0 while unknown. */
    atomic_bool is_shown;
};

/* Does nothing unless stderr is a terminal. */
void progress_start(struct progress *progress, const char *verb);

/* Cheap enough to call for every entry. One thread at a time. */
void progress_update(struct progress *progress, uint64_t done);

/* Call before printing anything else, from any thread, and at the end. */
void progress_hide(struct progress *progress);

#endif
