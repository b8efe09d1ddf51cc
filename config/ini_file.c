#include "config/ini_file.h"

#include <ini.h>
#include <stdlib.h>
#include <unictype.h>
#include <unistr.h>

#include "base/text.h"

#define MAX_LINE_BYTES 8192
#define BLANKS " \t"
#define COMMENT_MARKS "#;"

struct reading {
    FILE *file;
    const struct ini_visitor *visitor;
    int line;
    int rc;
    struct cairn_error *err;
};

/* inih would silently split a long line, and cut one short at a NUL. */
static int read_line(struct reading *reading, char *line, size_t capacity)
{
    size_t size = 0;
    int byte = getc(reading->file);

    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getc(reading->file)) {
        if (byte == '\0')
            return error_set(reading->err, CAIRN_INVALID_ARGUMENT,
                             "the line holds a NUL byte; save the file as UTF-8 text");
        if (size + 1 == capacity)
            return error_set(reading->err, CAIRN_INVALID_ARGUMENT,
                             "the line is longer than %zu bytes", size);
        line[size++] = (char)byte;
    }
    line[size] = '\0';
    if (byte == '\r' && (byte = getc(reading->file)) != '\n')
        ungetc(byte, reading->file);
    return ferror(reading->file) ? error_from_errno(reading->err, "cannot read it") : 0;
}

/* inih tells of a section only with its keys, which would hide an empty or a repeated one. */
static int visit_heading(struct reading *reading, const char *line)
{
    line = (const char *)text_skip_byte_order_mark(bytes_of_string(line)).data;
    line += strspn(line, BLANKS);
    if (*line != '[')
        return 0;

    const char *end = strchr(line, ']');
    if (end == NULL)
        return error_set(reading->err, CAIRN_INVALID_ARGUMENT, "the heading has no closing ]");
    const char *rest = end + 1 + strspn(end + 1, BLANKS);
    if (strcspn(rest, COMMENT_MARKS) > 0)
        return error_set(reading->err, CAIRN_INVALID_ARGUMENT,
                         "%s follows the heading; give it a line of its own", QUOTED_STRING(rest));

    const char *start = line + 1 + strspn(line + 1, BLANKS);
    while (end > start && strchr(BLANKS, end[-1]) != NULL)
        end--;
    char *title = must_format("%.*s", (int)(end - start), start);
    int rc = reading->visitor->heading(reading->visitor->context, reading->line, title);
    free(title);
    return rc;
}

static char *next_line(char *line, int capacity, void *context)
{
    struct reading *reading = context;

    if (feof(reading->file))
        return NULL;
    reading->line++;
    reading->rc = read_line(reading, line, (size_t)capacity);
    if (reading->rc == 0)
        reading->rc = visit_heading(reading, line);
    return reading->rc == 0 ? line : NULL;
}

/* Pasting brings these. A name or a path with one looks right, and is another. */
static int check_is_visible(struct bytes text, struct cairn_error *err)
{
    for (struct bytes rest = text; rest.size > 0;) {
        bool is_first = rest.size == text.size;
        ucs4_t character = 0;

        rest = bytes_after(rest, (size_t)u8_mbtouc(&character, rest.data, rest.size));
        bool is_blank =
            uc_is_property_white_space(character) || uc_is_general_category(character, UC_FORMAT);
        if ((character != '\t' && !text_is_inert(character)) ||
            (character > 0x7f && is_blank && (is_first || rest.size == 0)))
            return error_set(err, CAIRN_INVALID_ARGUMENT,
                             "%s has the invisible character U+%04X; type it again", QUOTED(text),
                             character);
    }
    return 0;
}

static int visit_entry(struct reading *reading, const char *key, const char *value)
{
    struct bytes text = bytes_of_string(value);

    if (!text_is_valid(text))
        return error_set(reading->err, CAIRN_INVALID_ARGUMENT,
                         "%s is not UTF-8; save the file as UTF-8 text", QUOTED(text));
    if (value[0] == '"' || value[0] == '\'') {
        if (strchr(value + 1, value[0]) != value + text.size - 1)
            return error_set(reading->err, CAIRN_INVALID_ARGUMENT,
                             "%s needs one pair of quotes around all of it, or none; a # or ; "
                             "after a space starts a comment even there",
                             QUOTED(text));
        text = bytes_of(value + 1, text.size - 2);
    }
    TRY(check_is_visible(text, reading->err));
    char *unquoted = must_format("%.*s", (int)text.size, (const char *)text.data);
    int rc = reading->visitor->entry(reading->visitor->context, reading->line, key, unquoted);
    free(unquoted);
    return rc;
}

static int on_entry(void *context, const char *section, const char *key, const char *value)
{
    struct reading *reading = context;

    (void)section;
    reading->rc = visit_entry(reading, key, value);
    return reading->rc == 0;
}

int ini_file_read(const char *path, const struct ini_visitor *visitor, int *line,
                  struct cairn_error *err)
{
    struct reading reading = {.file = fopen(path, "re"), .visitor = visitor, .err = err};

    *line = 0;
    if (reading.file == NULL)
        return error_from_errno(err, "cannot open it");
    ini_allow_multiline = false; /* Or an indented key would continue the value before it. */
    ini_inline_comment_prefixes = COMMENT_MARKS;
    ini_max_line = MAX_LINE_BYTES + 1;
    ini_stop_on_first_error = true;
    if (ini_parse_stream(next_line, &reading, on_entry, &reading) != 0 && reading.rc == 0)
        reading.rc = error_set(err, CAIRN_INVALID_ARGUMENT,
                               "expected KEY = VALUE, a [SECTION] or a # comment");
    fclose(reading.file);
    if (reading.rc != CAIRN_IO)
        *line = reading.line;
    return reading.rc;
}
