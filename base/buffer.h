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

static inline void buffer_append_string(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, bytes_of_string(text));
}

static inline void buffer_append_byte(struct buffer *buffer, uint8_t byte)
{
    *buffer_reserve(buffer, 1) = byte;
    buffer->size++;
}

/* Several times as quick as printf. */
static inline void buffer_append_decimal(struct buffer *buffer, uint64_t number)
{
    char digits[sizeof "18446744073709551615"];
    size_t start = sizeof digits;

    do
        digits[--start] = (char)('0' + number % 10);
    while ((number /= 10) != 0);
    buffer_append(buffer, bytes_of(digits + start, sizeof digits - start));
}

/* The contents, followed by a NUL that `size` does not count. It lasts until the next change. */
static inline char *buffer_string(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return (char *)buffer->data;
}

#endif
