/* Bytes as getfacl and getfattr write them, and as setfacl, setfattr and a shell read them. */
#ifndef TOOLS_CAIRN_FORMATS_ESCAPES_H
#define TOOLS_CAIRN_FORMATS_ESCAPES_H

#include <jansson.h>
#include <stdio.h>

#include "base/buffer.h"

/* Writes \ooo for a backslash, for each of `delimiters`, and for what a terminal would act on. */
void escapes_print(FILE *out, struct bytes text, const char *delimiters);

/* A line "# LABEL: TEXT". */
void escapes_print_comment(FILE *out, const char *label, const char *text);

/* Appends `text` with \ooo, \\ and \" undone. Any other backslash stays. */
void escapes_undo(struct buffer *out, struct bytes text);

enum encoding {
    ENCODING_FITTING, /* Text if the value is that, and otherwise base64. */
    ENCODING_TEXT,    /* "..." */
    ENCODING_HEX,     /* 0x... */
    ENCODING_BASE64,  /* 0s... */
};

void escapes_print_value(FILE *out, struct bytes value, enum encoding encoding);

/* Gives the object "value" or, if that is not UTF-8, "value_base64". Returns the object. */
json_t *escapes_with_value(json_t *object, struct bytes value);

/* Appends a value in any encoding, or in text without its quotes. False if it is malformed. */
bool escapes_parse_value(struct buffer *out, const char *text);

/* `text` as it must be typed into a shell. The caller frees it. */
char *escapes_shell_word(const char *text);

#endif
