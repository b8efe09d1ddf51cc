/* Who may act for whom: the value of `proxies`, as in "hive:alice, hive:@analysts, oozie:*". */
#ifndef CONFIG_PROXIES_H
#define CONFIG_PROXIES_H

#include "base/bytes.h"
#include "base/error.h"

#define PROXY_LIST_SIZE 8192

/* All zeros is an empty one. */
struct proxy_list {
    char packed[PROXY_LIST_SIZE]; /* Each rule's two sides, each with its NUL. */
    size_t size;
};

struct proxy_rule {
    struct bytes proxy;
    enum {
        PROXY_FOR_USER,
        PROXY_FOR_GROUP,
        PROXY_FOR_ANYONE
    } scope;
    struct bytes name; /* Of the user or the group. */
};

int proxy_list_parse(struct proxy_list *list, const char *text, struct cairn_error *err);

/* Start with an `*offset` of 0. Returns false at the end. */
bool proxy_list_next(const struct proxy_list *list, size_t *offset, struct proxy_rule *rule);

#endif
