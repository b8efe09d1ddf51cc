#include "tools/cairn/formats/json_text.h"

#include "base/check.h"

static int add_chunk(const char *chunk, size_t size, void *out)
{
    buffer_append(out, bytes_of(chunk, size));
    return 0;
}

void json_text_value(struct buffer *out, json_t *value)
{
    CHECK(json_dump_callback(value, add_chunk, out,
                             JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY) == 0);
    json_decref(value);
}

static bool needs_escapes(struct bytes text)
{
    for (const uint8_t *byte = text.data; byte < text.data + text.size; byte++)
        if (*byte < ' ' || *byte > '~' || *byte == '"' || *byte == '\\')
            return true;
    return false;
}

void json_text_string(struct buffer *out, struct bytes text)
{
    if (text.size > 0 && needs_escapes(text)) {
        json_text_value(out, json_stringn((const char *)text.data, text.size));
        return;
    }
    buffer_append_string(out, "\"");
    buffer_append(out, text);
    buffer_append_string(out, "\"");
}
