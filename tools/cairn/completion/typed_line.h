/* A shell command line that is still being typed. Quotes are undone; nothing is expanded. */
#ifndef TOOLS_CAIRN_COMPLETION_TYPED_LINE_H
#define TOOLS_CAIRN_COMPLETION_TYPED_LINE_H

#include "base/buffer.h"

struct typed_line {
    char **words; /* The last is the one being typed, and may be empty. */
    size_t count;
    char *storage;

    /* How the last word stands. */
    char open_quote; /* 0 outside quotes. */
    bool ends_in_backslash;
    bool would_expand; /* It has a live $, ` or !, so what is added to it might be expanded. */
};

void typed_line_split(struct typed_line *line, const char *text);
void typed_line_free(struct typed_line *line);

/* Appends to `keys` what to type next so that the last word gains exactly `text`. False if that
 * would take closing its open quote. */
bool typed_line_continue(const struct typed_line *line, const char *text, struct buffer *keys);

#endif
