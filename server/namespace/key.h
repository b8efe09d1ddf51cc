/* Keys made of ids and names, as tables.h describes them. */
#ifndef SERVER_NAMESPACE_KEY_H
#define SERVER_NAMESPACE_KEY_H

#include "server/store/view.h"

#define NAME_MAX_SIZE ((size_t)255)

struct key {
    uint8_t data[KEY_MAX_SIZE];
};

uint8_t *put_id(uint8_t *to, uint64_t id);
uint64_t take_id(struct reader *reader);

/* These build the key in `space`. A name has no NUL, and at most NAME_MAX_SIZE bytes. */
struct bytes id_key(struct key *space, uint64_t id);
struct bytes entry_key(struct key *space, uint64_t directory_id, struct bytes name);

/* Decodes the name of an entry's key into `to`, which has room for as many bytes as the key. */
struct bytes entry_key_name(struct bytes key, uint8_t *to);

/* Finds the first row whose key starts with an id of at least `*id`. `row` may be NULL. */
bool find_id(struct view view, unsigned table, uint64_t *id, struct row *row);

#endif
