#include "tools/cairn/formats/escapes.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/check.h"
#include "base/encoding.h"
#include "base/text.h"
#include "server/json/message_json.h"

void escapes_print(FILE *out, struct bytes text, const char *delimiters)
{
    bool is_plain = text_is_plain(text);

    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte == '\\' || strchr(delimiters, byte) != NULL || !(is_plain || isprint(byte)))
            fprintf(out, "\\%03o", byte);
        else
            fputc(byte, out);
    }
}

void escapes_print_comment(FILE *out, const char *label, const char *text)
{
    fprintf(out, "# %s: ", label);
    escapes_print(out, bytes_of_string(text), "");
    fputc('\n', out);
}

static bool starts_with_octal(struct bytes text)
{
    for (size_t i = 0; i < 3; i++)
        if (i == text.size || text.data[i] < '0' || text.data[i] > "377"[i])
            return false;
    return true;
}

void escapes_undo(struct buffer *out, struct bytes text)
{
    while (text.size > 0) {
        uint8_t byte = text.data[0];
        text = bytes_after(text, 1);
        if (byte == '\\' && starts_with_octal(text)) {
            byte =
                (uint8_t)((text.data[0] & 7) << 6 | (text.data[1] & 7) << 3 | (text.data[2] & 7));
            text = bytes_after(text, 3);
        } else if (byte == '\\' && text.size > 0 && (text.data[0] == '\\' || text.data[0] == '"')) {
            byte = text.data[0];
            text = bytes_after(text, 1);
        }
        buffer_append_byte(out, byte);
    }
}

void escapes_print_value(FILE *out, struct bytes value, enum encoding encoding)
{
    if (encoding == ENCODING_TEXT || (encoding == ENCODING_FITTING && text_is_plain(value))) {
        fputc('"', out);
        escapes_print(out, value, "\"");
        fputc('"', out);
    } else {
        bool is_hex = encoding == ENCODING_HEX;
        char *text = is_hex ? hex_encode(value) : base64_encode(value);
        fprintf(out, "%s%s", is_hex ? "0x" : "0s", text);
        free(text);
    }
}

json_t *escapes_with_value(json_t *object, struct bytes value)
{
    if (text_is_valid(value)) {
        json_object_set_new(object, "value", text_json(value));
        return object;
    }
    char *encoded = base64_encode(value);
    json_object_set_new(object, "value_base64", json_string(encoded));
    free(encoded);
    return object;
}

bool escapes_parse_value(struct buffer *out, const char *text)
{
    size_t size = strlen(text);
    bool is_quoted = size >= 2 && text[0] == '"' && text[size - 1] == '"';

    if (strncasecmp(text, "0x", 2) == 0)
        return hex_decode(out, text + 2);
    if (strncasecmp(text, "0s", 2) == 0)
        return base64_decode(out, text + 2);
    escapes_undo(out, is_quoted ? bytes_of(text + 1, size - 2) : bytes_of(text, size));
    return true;
}

char *escapes_shell_word(const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./@:";
    struct buffer word = {0};

    if (text[0] != '\0' && text[strspn(text, plain)] == '\0')
        return must_strdup(text);
    buffer_append_string(&word, "'");
    for (; *text != '\0'; text++)
        buffer_append_string(&word, *text == '\'' ? "'\\''" : (char[]){*text, '\0'});
    buffer_append_string(&word, "'");
    return buffer_string(&word);
}
