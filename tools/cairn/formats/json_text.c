#include "tools/cairn/formats/json_text.h"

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
        buffer_append_json(out, json_stringn((const char *)text.data, text.size));
        return;
    }
    buffer_append_string(out, "\"");
    buffer_append(out, text);
    buffer_append_string(out, "\"");
}
