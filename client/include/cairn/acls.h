/* Access control lists, as in POSIX and HDFS. Part of cairn.h. */
#ifndef CAIRN_ACLS_H
#define CAIRN_ACLS_H

#include "files.h"

enum cairn_acl_type {
    CAIRN_ACL_USER = 1,
    CAIRN_ACL_GROUP = 2,
    CAIRN_ACL_MASK = 3,
    CAIRN_ACL_OTHER = 4,
};

struct cairn_acl_entry {
    bool is_default; /* It is for what is made in this directory. */
    enum cairn_acl_type type;
    const char *name;     /* Of a user or group; empty for the inode's own. */
    uint32_t permissions; /* r 4, w 2, x 1. */
};

enum cairn_acl_action {
    CAIRN_ACL_REPLACE = 1, /* The access ACL, the default ACL or both: whichever has entries. */
    CAIRN_ACL_MODIFY = 2,  /* Adds the entries, or changes their permissions. */
    CAIRN_ACL_REMOVE = 3,  /* Removes the entries, whatever their permissions. */
    CAIRN_ACL_REMOVE_DEFAULT = 4, /* These two take no entries. */
    CAIRN_ACL_REMOVE_ALL = 5,
};

/* For the owner. A mask that is needed and not given is worked out, as by setfacl. */
struct cairn_set_acl_request {
    const char *path;
    enum cairn_acl_action action;
    const struct cairn_acl_entry *entries;
    size_t count;
};

int cairn_set_acl(struct cairn *client, const struct cairn_set_acl_request *request,
                  struct cairn_written *result, struct cairn_error *err);
void cairn_set_acl_async(struct cairn *client, const struct cairn_set_acl_request *request,
                         void *context, cairn_written_fn *done);

struct cairn_acl {
    const char *owner;
    const char *group;
    uint32_t mode;
    /* All of them, those that the mode holds too: access before default, then by type and name. */
    const struct cairn_acl_entry *entries;
    size_t count;
};

typedef void cairn_acl_fn(void *context, const struct cairn_error *err,
                          const struct cairn_acl *acl);

struct cairn_get_acl_request {
    const char *path;
};

int cairn_get_acl(struct cairn *client, const struct cairn_get_acl_request *request,
                  struct cairn_acl **result, struct cairn_error *err);
void cairn_get_acl_async(struct cairn *client, const struct cairn_get_acl_request *request,
                         void *context, cairn_acl_fn *done);

#endif
