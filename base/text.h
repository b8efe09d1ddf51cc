/* Users' text, made safe for messages, logs and terminals. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/buffer.h"

/* Is this well-formed UTF-8, with no NUL? */
bool text_is_valid(struct bytes text);

/* False of controls, which move a terminal's cursor, and of bidi controls, which reorder text. */
bool text_is_inert(uint32_t character);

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
