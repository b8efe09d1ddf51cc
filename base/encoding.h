/* Bytes as base64 and as hexadecimal digits. */
#ifndef BASE_ENCODING_H
#define BASE_ENCODING_H

#include "base/buffer.h"

/* The caller frees the string. */
char *base64_encode(struct bytes value);
char *hex_encode(struct bytes value);

/* They append to `out`, and return false if the text is malformed. */
bool base64_decode(struct buffer *out, const char *text);
bool hex_decode(struct buffer *out, const char *text);

#endif
