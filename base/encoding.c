#include "base/encoding.h"

#include <ctype.h>
#include <resolv.h>
#include <stdio.h>
#include <stdlib.h>

#undef MIN /* resolv.h, which has the C library's base64, brings its own. */
#undef MAX
#include "base/check.h"

char *base64_encode(struct bytes value)
{
    size_t room = (value.size + 2) / 3 * 4 + 1;
    char *text = must_malloc(room);

    CHECK(b64_ntop(value.data, value.size, text, room) >= 0);
    return text;
}

bool base64_decode(struct buffer *out, const char *text)
{
    size_t room = strlen(text) + 1;
    uint8_t *start = buffer_reserve(out, room);
    int size = b64_pton(text, start, room);

    buffer_end_at(out, start + MAX(size, 0));
    return size >= 0;
}

char *hex_encode(struct bytes value)
{
    char *text = must_calloc(2 * value.size + 1, 1);

    for (size_t i = 0; i < value.size; i++)
        (void)snprintf(text + 2 * i, 3, "%02x", value.data[i]);
    return text;
}

bool hex_decode(struct buffer *out, const char *text)
{
    for (; isxdigit((unsigned char)text[0]) && isxdigit((unsigned char)text[1]); text += 2) {
        uint8_t byte = (uint8_t)strtoul((char[]){text[0], text[1], '\0'}, NULL, 16);
        buffer_append(out, bytes_of(&byte, 1));
    }
    return *text == '\0';
}
