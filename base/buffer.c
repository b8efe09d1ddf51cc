#include "base/buffer.h"

#include <stdlib.h>

#include "base/check.h"

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_grow(struct buffer *buffer, size_t room)
{
    size_t needed = MAX(buffer->size + room, 256);

    buffer->capacity = MAX(needed, 2 * buffer->capacity);
    buffer->data = must_realloc(buffer->data, buffer->capacity);
}
