#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unictype.h>
#include <unistr.h>

struct bytes text_trim(struct bytes text)
{
    while (text.size > 0 && isspace(text.data[0]))
        text = bytes_after(text, 1);
    while (text.size > 0 && isspace(text.data[text.size - 1]))
        text.size--;
    return text;
}

struct bytes text_skip_byte_order_mark(struct bytes text)
{
    const struct bytes mark = bytes_of_string("\xef\xbb\xbf");

    return bytes_start_with(text, mark) ? bytes_after(text, mark.size) : text;
}

struct bytes text_take_item(struct bytes *text, char separator)
{
    const uint8_t *end = text->size > 0 ? memchr(text->data, separator, text->size) : NULL;
    struct bytes item = {text->data, end != NULL ? (size_t)(end - text->data) : text->size};

    *text = bytes_after(*text, item.size + (end != NULL));
    return item;
}

struct bytes text_take_field(struct bytes *text, char separator)
{
    return text_trim(text_take_item(text, separator));
}

bool text_take_number(const char **text, uint64_t *number)
{
    char *end = NULL;

    if (!isdigit((unsigned char)**text))
        return false;
    errno = 0;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return errno == 0;
}

bool text_to_number(const char *text, uint64_t *number)
{
    return text_take_number(&text, number) && *text == '\0';
}

void text_join(char *list, size_t capacity, const char *separator, const char *item)
{
    size_t size = strlen(list);

    (void)snprintf(list + size, capacity - size, "%s%s", size > 0 ? separator : "", item);
}

bool text_is_valid(struct bytes text)
{
    return text.size == 0 ||
           (memchr(text.data, '\0', text.size) == NULL && u8_check(text.data, text.size) == NULL);
}

bool text_is_inert(uint32_t character)
{
    return !uc_is_cntrl(character) && !uc_is_property_bidi_control(character);
}

bool text_is_plain(struct bytes text)
{
    for (int size; text.size > 0; text = bytes_after(text, (size_t)size)) {
        ucs4_t character = 0;

        size = u8_mbtoucr(&character, text.data, text.size);
        if (size <= 0 || !text_is_inert(character))
            return false;
    }
    return true;
}

void text_escape(struct buffer *out, struct bytes text)
{
    while (text.size > 0) {
        ucs4_t character = 0;
        int size = u8_mbtoucr(&character, text.data, text.size);

        if (size > 0 && text_is_inert(character)) {
            if (character == '\\')
                buffer_append_string(out, "\\");
            buffer_append(out, bytes_of(text.data, (size_t)size));
        } else {
            char escape[sizeof "\\xff"];
            (void)snprintf(escape, sizeof escape, "\\x%02x", text.data[0]);
            buffer_append_string(out, escape);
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
    const char *whole = buffer_string(&escaped);
    if (escaped.size <= 2 * half)
        (void)snprintf(quoted.text, sizeof quoted.text, "\"%s\"", whole);
    else
        (void)snprintf(quoted.text, sizeof quoted.text, "\"%.*s...%s\"",
                       (int)start_of_character(escaped.data, half), whole,
                       whole + start_of_character(escaped.data, escaped.size - half));
    buffer_free(&escaped);
    return quoted;
}
