/* Who owns an inode, its mode and its ACL. Few of these are distinct, so each is stored once and
 * named by an id: its hash, or the next free number after that. Such a row never changes. */
#ifndef SERVER_NAMESPACE_ACCESS_H
#define SERVER_NAMESPACE_ACCESS_H

#include "server/store/store.h"

#define PRINCIPAL_MAX_SIZE ((size_t)255)
#define MODE_BITS 07777U
#define MODE_STICKY 01000U
#define ACL_MAX_ENTRIES 32 /* Of the access ACL, and again of the default one. */
#define ACL_MAX_SIZE (2 * ACL_MAX_ENTRIES * (3 + PRINCIPAL_MAX_SIZE))

struct access {
    struct bytes owner, group; /* Borrowed. */
    uint32_t mode;
    struct bytes acl; /* What the mode cannot say (acl.h). Borrowed, and mostly empty. */
};

struct encoded_access {
    uint8_t data[3 * VARINT_MAX_SIZE + 2 * PRINCIPAL_MAX_SIZE + ACL_MAX_SIZE];
};

/* Equal accesses, and only those, have equal encodings. */
struct bytes access_encode(struct encoded_access *space, const struct access *access);

/* The names borrow from the view. */
struct access access_get(struct view view, uint32_t id);

/* The id of an encoded access, unless another has taken it. */
uint32_t access_first_id(struct bytes encoded);

/* Returns the id, and writes the row if it is new. */
uint32_t access_intern(struct store *store, const struct access *access);

#endif
