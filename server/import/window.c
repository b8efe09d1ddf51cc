#include "server/import/window.h"

void buffer_keep_rest(struct buffer *buffer, struct bytes rest)
{
    if (rest.size > 0 && rest.size < buffer->size)
        memmove(buffer->data, rest.data, rest.size);
    buffer->size = rest.size;
}

int window_widen(struct window *window, struct cairn_error *err)
{
    struct buffer *buffer = &window->buffer;
    size_t size = MIN(window->step_bytes, window->end - window->offset);

    buffer_keep_rest(buffer, window->rest);
    TRY(file_read(window->file, window->offset, buffer_reserve(buffer, size), size, err));
    buffer->size += size;
    window->offset += size;
    window->rest = buffer_bytes(buffer);
    return 0;
}

void window_free(struct window *window)
{
    buffer_free(&window->buffer);
}
