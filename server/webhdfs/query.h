/* A WebHDFS URL: its path, and its parameters as the types that they should have.
 *
 * The first mistake is kept in `error`, and a reader that meets one returns its default, so a run
 * of reads needs one check. A name may be in any case. An empty value is as good as none. */
#ifndef SERVER_WEBHDFS_QUERY_H
#define SERVER_WEBHDFS_QUERY_H

#include "base/arena.h"
#include "base/error.h"

#define WEBHDFS_PREFIX "/webhdfs/v1"
#define QUERY_MAX_PARAMETERS 64
#define MAX_MODE 01777

struct parameter {
    struct bytes name, value;
};

struct query {
    struct arena *arena;
    struct bytes path; /* Like the parameters, it is decoded and may hold any bytes. */
    struct parameter parameters[QUERY_MAX_PARAMETERS];
    size_t count;
    struct cairn_error error;
};

/* `target` is what a request's first line has, still escaped. */
bool query_is_webhdfs(const char *target);
void query_parse(struct query *query, const char *target, struct arena *arena);

static inline bool query_has_failed(const struct query *query)
{
    return query->error.code != CAIRN_OK;
}

/* Keeps the mistake "`value` of the parameter `name` is not `expected`". */
void query_refuse(struct query *query, const char *name, struct bytes value, const char *expected);

/* For a parameter that may be repeated. Start `*cursor` at 0; the value is empty at the end. */
struct bytes query_next(const struct query *query, const char *name, size_t *cursor);

struct bytes query_text(const struct query *query, const char *name);
struct bytes query_required(struct query *query, const char *name);
bool query_boolean(struct query *query, const char *name, bool fallback);

/* As Java's client writes them, "null" stands for a number that is not given. */
int64_t query_number(struct query *query, const char *name, int64_t min, int64_t max,
                     int64_t fallback);
int query_mode(struct query *query, const char *name, int fallback);

/* `words` ends with NULL. The first gives a word's index, and the second takes a list with commas
 * and gives a bit for each index. */
int query_choice(struct query *query, const char *name, const char *const *words, int fallback);
unsigned query_choices(struct query *query, const char *name, const char *const *words);

/* The index of `word` among `words`, in any case, or -1. */
int word_index(struct bytes word, const char *const *words);
bool word_is(struct bytes word, const char *other);

/* How many times text_take_item would be called to use up `list`. */
size_t count_items(struct bytes list, char separator);

#endif
