/* A range of a file, read from its start to its end through a buffer. */
#ifndef SERVER_IMPORT_WINDOW_H
#define SERVER_IMPORT_WINDOW_H

#include "base/buffer.h"
#include "server/io/file.h"

/* Set the first four, and the rest to zeros. */
struct window {
    const struct file *file;
    uint64_t offset, end; /* Of what has yet to be read. */
    size_t step_bytes;
    struct bytes rest; /* What has been read and not used. The caller takes from its front. */
    struct buffer buffer;
};

/* Adds a step to `rest`, which moves. Does nothing at the end. */
int window_widen(struct window *window, struct cairn_error *err);

/* Widens until `rest` has `size` bytes, or the range has no more. */
static inline int window_fill(struct window *window, size_t size, struct cairn_error *err)
{
    while (window->rest.size < size && window->offset < window->end)
        TRY(window_widen(window, err));
    return 0;
}

void window_free(struct window *window);

/* Leaves only `rest` in `buffer`, which it is the end of. */
void buffer_keep_rest(struct buffer *buffer, struct bytes rest);

#endif
