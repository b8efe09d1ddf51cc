/* Transactions: several writes on any paths, all or nothing. Part of cairn.h. */
#ifndef CAIRN_TRANSACTIONS_H
#define CAIRN_TRANSACTIONS_H

#include "acls.h"
#include "leases.h"
#include "undelete.h"
#include "usage.h"
#include "xattrs.h"

enum cairn_test {
    CAIRN_IF_EXISTS = 1,
    CAIRN_IF_ABSENT = 2,
    CAIRN_IF_UNCHANGED = 3, /* It exists, and cairn_stat would give no higher txid than `txid`. */
};

/* Fails the transaction with CAIRN_CONDITION_FAILED unless it holds. */
struct cairn_condition {
    const char *path;
    enum cairn_test test;
    uint64_t txid;
};

enum cairn_step_kind {
    CAIRN_STEP_CONDITION = 1,
    CAIRN_STEP_MKDIR,
    CAIRN_STEP_CREATE,
    CAIRN_STEP_SYMLINK,
    CAIRN_STEP_RENAME,
    CAIRN_STEP_DELETE,
    CAIRN_STEP_SET_ATTRIBUTES,
    CAIRN_STEP_SET_ACL,
    CAIRN_STEP_SET_XATTR,
    CAIRN_STEP_REMOVE_XATTR,
    CAIRN_STEP_SET_QUOTA,
    CAIRN_STEP_CLOSE_FILE,
    CAIRN_STEP_TRUNCATE,
    CAIRN_STEP_UNDELETE,
};

/* As in {CAIRN_STEP_MKDIR, .mkdir = {.path = "/a"}}. */
struct cairn_step {
    enum cairn_step_kind kind;
    union {
        struct cairn_condition condition;
        struct cairn_mkdir_request mkdir;
        struct cairn_create_request create;
        struct cairn_symlink_request symlink;
        struct cairn_rename_request rename;
        struct cairn_delete_request remove; /* CAIRN_STEP_DELETE; C++ reserves "delete". */
        struct cairn_set_attributes_request set_attributes;
        struct cairn_set_acl_request set_acl;
        struct cairn_set_xattr_request set_xattr;
        struct cairn_remove_xattr_request remove_xattr;
        struct cairn_set_quota_request set_quota;
        struct cairn_close_file_request close_file;
        struct cairn_truncate_request truncate;
        struct cairn_undelete_request undelete;
    };
};

#define CAIRN_MAX_STEPS 10000

/* Runs the steps in order, each seeing those before it. They may fill 4 MiB. If one fails, nothing
 * changes, and err->step is its number, counting from 1. The result's inode_id is the last step's.
 */
struct cairn_transact_request {
    const struct cairn_step *steps;
    size_t count;
};

int cairn_transact(struct cairn *client, const struct cairn_transact_request *request,
                   struct cairn_written *result, struct cairn_error *err);
void cairn_transact_async(struct cairn *client, const struct cairn_transact_request *request,
                          void *context, cairn_written_fn *done);

#endif
