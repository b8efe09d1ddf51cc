#include "tools/cairn/completion/typed_line.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/check.h"

#define EXPANDING "$`!"

/* Consumes one character of a word, with its backslash. Returns it, or 0 if it was only syntax. */
static char take_character(struct typed_line *line, const char **text)
{
    char typed = *(*text)++;

    if (typed == line->open_quote) {
        line->open_quote = '\0';
        return '\0';
    }
    if (line->open_quote == '\'')
        return typed;
    if (line->open_quote == '\0' && (typed == '\'' || typed == '"')) {
        line->open_quote = typed;
        return '\0';
    }
    if (typed == '\\' && **text == '\0') {
        line->ends_in_backslash = true;
        return '\0';
    }
    if (typed == '\\' && (line->open_quote == '\0' || strchr("$`\"\\", **text) != NULL))
        return *(*text)++;
    line->would_expand |= strchr(EXPANDING, typed) != NULL;
    return typed;
}

void typed_line_split(struct typed_line *line, const char *text)
{
    size_t room = strlen(text) + 1;
    char *end = must_malloc(room);

    *line = (struct typed_line){.words = must_calloc(room, sizeof *line->words), .storage = end};
    text += strspn(text, " \t\n");
    line->words[line->count++] = end;
    while (*text != '\0') {
        size_t gap = line->open_quote == '\0' ? strspn(text, " \t\n") : 0;
        if (gap > 0) {
            text += gap;
            *end++ = '\0';
            line->words[line->count++] = end;
            line->would_expand = false;
        } else if ((*end = take_character(line, &text)) != '\0') {
            end++;
        }
    }
    *end = '\0';
}

void typed_line_free(struct typed_line *line)
{
    free(line->words);
    free(line->storage);
}

static bool needs_backslash(char byte)
{
    return isascii(byte) && !isalnum(byte) && strchr("/._-+", byte) == NULL;
}

bool typed_line_continue(const struct typed_line *line, const char *text, struct buffer *keys)
{
    if (line->would_expand)
        return false;
    if (line->open_quote != '\0') {
        buffer_append_string(keys, text);
        return !line->ends_in_backslash &&
               strpbrk(text, line->open_quote == '"' ? EXPANDING "\"\\" : "'") == NULL;
    }
    for (const char *next = text; *next != '\0'; next++) {
        if (needs_backslash(*next) && !(next == text && line->ends_in_backslash))
            buffer_append_string(keys, "\\");
        buffer_append(keys, bytes_of(next, 1));
    }
    return !line->ends_in_backslash || *text != '\0';
}
