/* JSON that is written straight into a buffer, for output of millions of lines. It is spelled as
 * output_json would spell it, and jansson escapes whatever needs that. */
#ifndef TOOLS_CAIRN_FORMATS_JSON_TEXT_H
#define TOOLS_CAIRN_FORMATS_JSON_TEXT_H

#include <jansson.h>

#include "base/buffer.h"
#include "server/json/message_json.h"

/* `text` is UTF-8. */
void json_text_string(struct buffer *out, struct bytes text);

/* Starts a member of the object that is open. `key` needs no escapes. */
static inline void json_text_key(struct buffer *out, const char *key)
{
    if (out->data[out->size - 1] != '{')
        buffer_append_string(out, ",");
    buffer_append_string(out, "\"");
    buffer_append_string(out, key);
    buffer_append_string(out, "\":");
}

static inline void json_text_put_number(struct buffer *out, const char *key, uint64_t number)
{
    json_text_key(out, key);
    buffer_append_decimal(out, number);
}

static inline void json_text_put_string(struct buffer *out, const char *key, const char *text)
{
    json_text_key(out, key);
    json_text_string(out, bytes_of_string(text));
}

static inline void json_text_put_bool(struct buffer *out, const char *key, bool truth)
{
    json_text_key(out, key);
    buffer_append_string(out, truth ? "true" : "false");
}

static inline void json_text_put_value(struct buffer *out, const char *key, json_t *value)
{
    json_text_key(out, key);
    buffer_append_json(out, value);
}

#endif
