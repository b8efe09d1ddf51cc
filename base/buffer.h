/* A growing run of bytes. All zeros is an empty buffer. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/bytes.h"

struct buffer {
    uint8_t *data; /* Owned; moves when the buffer grows. */
    size_t size;
    size_t capacity;
};

void buffer_free(struct buffer *buffer);
void buffer_grow(struct buffer *buffer, size_t room);

/* Returns the end of the contents, with `room` bytes free there. Finish with buffer_end_at. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t room)
{
    if (buffer->data == NULL || buffer->capacity - buffer->size < room)
        buffer_grow(buffer, room);
    return buffer->data + buffer->size;
}

static inline void buffer_end_at(struct buffer *buffer, const uint8_t *end)
{
    buffer->size = (size_t)(end - buffer->data);
}

static inline void buffer_append(struct buffer *buffer, struct bytes bytes)
{
    buffer_end_at(buffer, bytes_copy(buffer_reserve(buffer, bytes.size), bytes));
}

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return bytes_of(buffer->data, buffer->size);
}

#endif
