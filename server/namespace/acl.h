/* POSIX ACLs, stored as HDFS stores them.
 *
 * The mode holds the owner's and the others' entries, and the mask if there is one, else the
 * group's entry. `access.acl` holds the rest, in order: for each, a byte (default 32, type times 8,
 * permissions) and then the name behind its size. */
#ifndef SERVER_NAMESPACE_ACL_H
#define SERVER_NAMESPACE_ACL_H

#include "base/arena.h"
#include "server/namespace/access.h"

enum acl_type {
    ACL_USER,
    ACL_GROUP,
    ACL_MASK,
    ACL_OTHER,
};

struct acl_entry {
    bool is_default;
    enum acl_type type;
    struct bytes name; /* Borrowed. Empty for the owner and the owning group. */
    unsigned permissions;
};

/* Every entry, those of the mode too: access before default, then by type and name. There is room
 * to join two full ones before the limit is checked. */
struct acl {
    struct acl_entry entries[4 * ACL_MAX_ENTRIES + 8];
    size_t count;
};

void acl_of(const struct access *access, struct acl *acl);

/* Sets the access's permission bits and `acl`, which is then in `arena`. */
void acl_store(const struct acl *acl, struct arena *arena, struct access *access);

/* The entry for the same scope, type and name as `like`, or NULL. */
struct acl_entry *acl_find(struct acl *acl, struct acl_entry like);

/* Adds the entry in its place, or sets the permissions of the one that is there. */
void acl_put(struct acl *acl, struct acl_entry entry);

/* Does nothing if there is no such entry. */
void acl_remove(struct acl *acl, struct acl_entry like);

/* Gives a new inode the default ACL of `parent`, cut down to the mode that it has so far. Returns
 * false, and changes nothing, if the parent has none. */
bool acl_inherit(const struct access *parent, bool is_directory, struct arena *arena,
                 struct access *access);

#endif
