/* Does a command's work on many operands to a round trip. The writes take effect, and the outcomes
 * are reported, in the operands' order.
 *
 * It works in rounds. A round's stats are answered before its writes start, so they see the writes
 * of earlier rounds only. */
#ifndef TOOLS_CAIRN_FS_PIPELINE_H
#define TOOLS_CAIRN_FS_PIPELINE_H

#include "base/arena.h"
#include "base/buffer.h"
#include "tools/cairn/command.h"

/* One operand. It lasts for its round. */
struct item {
    const char *operand;
    const char *path;                /* Its write is reported under this. At first, the operand. */
    struct buffer storage;           /* For another `path`. */
    const struct cairn_inode *inode; /* NULL unless there was a stat, and it succeeded. */
    struct cairn_written written;
    struct cairn_error err; /* Of its last call. */
    struct arena *arena;    /* Holds `inode`. */
};

/* Starts one asynchronous write, with `item` as its context and item_written as its callback. */
typedef void start_fn(struct invocation *invocation, struct item *item, const void *context);

/* Prints the outcome. Returns CAIRN_OK, or the code of `item->err` to have that reported. */
typedef int finish_fn(struct invocation *invocation, struct item *item, const void *context);

/* The functions run on the caller's thread, and may block. */
struct pipeline {
    bool stats;        /* Look each operand up first. */
    start_fn *start;   /* NULL if there is nothing to write. */
    finish_fn *finish; /* NULL for item_finish_write. */
};

/* Goes on past refusals, and returns the exit status. If the cluster goes out of reach, the rest of
 * that round's writes may have been made too. */
int pipeline_run(struct invocation *invocation, struct pipeline pipeline, const void *context);

cairn_written_fn item_written;
int item_finish_write(const struct invocation *invocation, const struct item *item);

#endif
