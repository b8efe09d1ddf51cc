/* An image's table of strings: the names of users, groups and extended attributes, by number. */
#ifndef SERVER_IMPORT_STRINGS_TABLE_H
#define SERVER_IMPORT_STRINGS_TABLE_H

#include "base/arena.h"
#include "server/import/section.h"

#define STRING_NUMBER_MASK 0xffffffU
#define STRING_MAX_SIZE ((size_t)65536)

/* From Hadoop 3.2 on each kind has its own numbers, and is in the top bits of the table's. */
enum string_kind {
    STRING_USER = 1,
    STRING_GROUP = 2,
    STRING_XATTR = 3,
};

/* All zeros is an empty one. It is either read, or filled by strings_number. */
struct strings {
    struct numbered_string *table;
    unsigned kind_bits;
    uint32_t count;
    struct arena arena;
};

section_fn strings_read; /* The context is the table. */
void strings_free(struct strings *strings);

/* Returns false if it is missing. Number 0 is the empty string. */
bool strings_find(const struct strings *strings, enum string_kind kind, uint32_t number,
                  struct bytes *text);

/* Adds it if it is new. The number is of no use once `count` is above STRING_NUMBER_MASK. */
uint32_t strings_number(struct strings *strings, struct bytes text);

struct fsimage_writer;
int strings_write(const struct strings *strings, struct fsimage_writer *writer,
                  struct cairn_error *err);

#endif
