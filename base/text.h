/* Users' text: reading it, and making it safe for messages, logs and terminals. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/buffer.h"

struct bytes text_trim(struct bytes text);
struct bytes text_skip_byte_order_mark(struct bytes text);

/* They consume up to and including the next `separator`, and return what came before it. A field is
 * trimmed, and an item is not. */
struct bytes text_take_item(struct bytes *text, char separator);
struct bytes text_take_field(struct bytes *text, char separator);

/* Consumes decimal digits. False if there are none, or they make more than 64 bits. */
bool text_take_number(const char **text, uint64_t *number);

/* The same, for text that must be nothing else. */
bool text_to_number(const char *text, uint64_t *number);

/* Adds `item` to the string in `list`, after `separator` unless it is the first, as far as fits. */
void text_join(char *list, size_t capacity, const char *separator, const char *item);

/* Is this well-formed UTF-8, with no NUL? */
bool text_is_valid(struct bytes text);

/* False of controls, which move a terminal's cursor, and of bidi controls, which reorder text. */
bool text_is_inert(uint32_t character);

/* Is this UTF-8 that a terminal would only show? */
bool text_is_plain(struct bytes text);

/* Appends `text` with each byte of a control character, or of malformed UTF-8, as \xNN and each
 * backslash doubled. */
void text_escape(struct buffer *out, struct bytes text);

struct quoted {
    char text[320];
};

/* `text` escaped and in double quotes. The middle of a long one is left out. */
struct quoted text_quote(struct bytes text);

/* As arguments for "%s". They last until the end of the statement. */
#define QUOTED(bytes) (text_quote(bytes).text)
#define QUOTED_STRING(string) QUOTED(bytes_of_string(string))

#endif
