#include "server/webhdfs/query.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"

bool word_is(struct bytes word, const char *other)
{
    return word.size == strlen(other) &&
           (word.size == 0 || strncasecmp((const char *)word.data, other, word.size) == 0);
}

int word_index(struct bytes word, const char *const *words)
{
    for (int i = 0; words[i] != NULL; i++)
        if (word_is(word, words[i]))
            return i;
    return -1;
}

size_t count_items(struct bytes list, char separator)
{
    size_t count = 0;

    for (; list.size > 0; count++)
        (void)text_take_item(&list, separator);
    return count;
}

/* A plus is a space in the query, and itself in the path. */
static struct bytes decode(struct arena *arena, struct bytes escaped, char plus)
{
    char *text = (char *)arena_copy(arena, escaped).data;

    for (size_t i = 0; i < escaped.size; i++)
        if (text[i] == '+')
            text[i] = plus;
    return bytes_of(text, MHD_http_unescape(text));
}

/* Scripts join "v1/" and "/path", and HDFS lets them. */
static struct bytes without_double_slashes(struct arena *arena, struct bytes path)
{
    uint8_t *plain = arena_alloc(arena, path.size);
    size_t size = 0;

    for (size_t i = 0; i < path.size; i++)
        if (i == 0 || path.data[i] != '/' || path.data[i - 1] != '/')
            plain[size++] = path.data[i];
    return bytes_of(plain, size);
}

bool query_is_webhdfs(const char *target)
{
    size_t size = strlen(WEBHDFS_PREFIX);

    return strncmp(target, WEBHDFS_PREFIX, size) == 0 && strchr("/?", target[size]) != NULL;
}

void query_parse(struct query *query, const char *target, struct arena *arena)
{
    struct bytes rest = bytes_of_string(target + strlen(WEBHDFS_PREFIX));
    struct bytes path = text_take_item(&rest, '?');

    *query = (struct query){.arena = arena};
    query->path = path.size > 0 ? decode(arena, without_double_slashes(arena, path), '+')
                                : bytes_of_string("/");
    while (rest.size > 0) {
        struct bytes value = text_take_item(&rest, '&');
        struct bytes name = text_take_item(&value, '=');

        if (query->count == QUERY_MAX_PARAMETERS) {
            (void)error_set(&query->error, CAIRN_INVALID_ARGUMENT,
                            "a URL may have %d parameters at most", QUERY_MAX_PARAMETERS);
            return;
        }
        query->parameters[query->count++] =
            (struct parameter){decode(arena, name, ' '), decode(arena, value, ' ')};
    }
}

void query_refuse(struct query *query, const char *name, struct bytes value, const char *expected)
{
    if (!query_has_failed(query))
        (void)error_set(&query->error, CAIRN_INVALID_ARGUMENT,
                        "the parameter %s must be %s, not %s", name, expected, QUOTED(value));
}

struct bytes query_next(const struct query *query, const char *name, size_t *cursor)
{
    while (*cursor < query->count) {
        const struct parameter *parameter = &query->parameters[(*cursor)++];
        if (parameter->value.size > 0 && word_is(parameter->name, name))
            return parameter->value;
    }
    return bytes_of_string("");
}

struct bytes query_text(const struct query *query, const char *name)
{
    return query_next(query, name, &(size_t){0});
}

struct bytes query_required(struct query *query, const char *name)
{
    struct bytes value = query_text(query, name);

    if (value.size == 0 && !query_has_failed(query))
        (void)error_set(&query->error, CAIRN_INVALID_ARGUMENT, "the parameter %s is missing", name);
    return value;
}

/* Returns false if there is none, or it is no number in the range. Values end with a NUL. */
static bool read_number(struct query *query, const char *name, int base, int64_t min, int64_t max,
                        int64_t *number)
{
    struct bytes value = query_text(query, name);
    char *end;

    if (value.size == 0 || word_is(value, "null"))
        return false;
    errno = 0;
    *number = strtoll((const char *)value.data, &end, base);
    if (errno == 0 && !isspace(value.data[0]) && end == (const char *)value.data + value.size &&
        *number >= min && *number <= max)
        return true;

    char *expected = must_format(base == 8 ? "an octal number from %" PRIo64 " to %" PRIo64
                                           : "a number from %" PRId64 " to %" PRId64,
                                 min, max);
    query_refuse(query, name, value, expected);
    free(expected);
    return false;
}

int64_t query_number(struct query *query, const char *name, int64_t min, int64_t max,
                     int64_t fallback)
{
    int64_t number;

    return read_number(query, name, 10, min, max, &number) ? number : fallback;
}

int query_mode(struct query *query, const char *name, int fallback)
{
    int64_t mode;

    return read_number(query, name, 8, 0, MAX_MODE, &mode) ? (int)mode : fallback;
}

static int read_choice(struct query *query, const char *name, struct bytes word,
                       const char *const *words)
{
    struct buffer expected = {0};
    int index = word_index(word, words);

    if (index >= 0)
        return index;
    for (size_t i = 0; words[i] != NULL; i++) {
        if (i > 0)
            buffer_append_string(&expected, words[i + 1] != NULL ? ", " : " or ");
        buffer_append_string(&expected, words[i]);
    }
    query_refuse(query, name, word, buffer_string(&expected));
    buffer_free(&expected);
    return 0;
}

int query_choice(struct query *query, const char *name, const char *const *words, int fallback)
{
    struct bytes word = query_text(query, name);

    return word.size > 0 ? read_choice(query, name, word, words) : fallback;
}

bool query_boolean(struct query *query, const char *name, bool fallback)
{
    return query_choice(query, name, (const char *const[]){"false", "true", NULL}, fallback) == 1;
}

unsigned query_choices(struct query *query, const char *name, const char *const *words)
{
    unsigned bits = 0;

    for (struct bytes rest = query_text(query, name); rest.size > 0;)
        bits |= 1U << read_choice(query, name, text_take_field(&rest, ','), words);
    return bits;
}
