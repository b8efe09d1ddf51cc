#include "base/text.h"

#include <stdio.h>
#include <unictype.h>
#include <unistr.h>

bool text_is_valid(struct bytes text)
{
    return text.size == 0 ||
           (memchr(text.data, '\0', text.size) == NULL && u8_check(text.data, text.size) == NULL);
}

bool text_is_inert(uint32_t character)
{
    return !uc_is_cntrl(character) && !uc_is_property_bidi_control(character);
}

void text_escape(struct buffer *out, struct bytes text)
{
    while (text.size > 0) {
        ucs4_t character = 0;
        int size = u8_mbtoucr(&character, text.data, text.size);

        if (size > 0 && text_is_inert(character)) {
            if (character == '\\')
                buffer_append(out, bytes_of_string("\\"));
            buffer_append(out, bytes_of(text.data, (size_t)size));
        } else {
            char escape[sizeof "\\xff"];
            (void)snprintf(escape, sizeof escape, "\\x%02x", text.data[0]);
            buffer_append(out, bytes_of_string(escape));
            size = 1;
        }
        text = bytes_after(text, (size_t)size);
    }
}

static size_t start_of_character(const uint8_t *text, size_t at)
{
    while ((text[at] & 0xc0) == 0x80)
        at--;
    return at;
}

struct quoted text_quote(struct bytes text)
{
    struct quoted quoted;
    struct buffer escaped = {0};
    const size_t half = sizeof quoted.text / 2 - 8;

    text_escape(&escaped, text);
    *buffer_reserve(&escaped, 1) = '\0';
    const char *whole = (const char *)escaped.data;
    if (escaped.size <= 2 * half)
        (void)snprintf(quoted.text, sizeof quoted.text, "\"%s\"", whole);
    else
        (void)snprintf(quoted.text, sizeof quoted.text, "\"%.*s...%s\"",
                       (int)start_of_character(escaped.data, half), whole,
                       whole + start_of_character(escaped.data, escaped.size - half));
    buffer_free(&escaped);
    return quoted;
}
