/* What each operation does to the model, from cairn.proto. An answer returns a code, and on success
 * has filled in the reply's result. */
#ifndef TESTS_SERVER_MODEL_ANSWERS_H
#define TESTS_SERVER_MODEL_ANSWERS_H

#include <utlist.h>

#include "tests/server/model/model.h"

typedef int answer_fn(struct model *model, const Pb__Request *request, Pb__Reply *reply);

/* entries.c */
answer_fn answer_mkdir, answer_create, answer_symlink, answer_rename, answer_delete,
    answer_undelete, answer_list_deleted;

/* attributes.c */
answer_fn answer_set_attributes, answer_set_quota, answer_set_xattr, answer_remove_xattr,
    answer_get_xattrs;
int apply_attributes(struct model *model, const Pb__Attributes *given,
                     struct model_attributes *attributes);

/* acls.c */
answer_fn answer_set_acl, answer_get_acl;
void clear_acl(int *acl);

/* leases.c */
answer_fn answer_append, answer_renew_lease, answer_close, answer_recover_lease, answer_truncate;
void open_lease(struct model *model, struct model_inode *file, ProtobufCBinaryData holder);
int expect_no_writer(const struct model *model, const struct model_inode *inode);

/* snapshots.c */
answer_fn answer_allow_snapshots, answer_create_snapshot, answer_delete_snapshot,
    answer_rename_snapshot, answer_list_snapshots, answer_diff_snapshots, answer_restore_snapshot;
int expect_no_snapshots(struct model_inode *top);

/* reads.c */
answer_fn answer_stat, answer_list, answer_usage, answer_find;

static inline int written(Pb__Reply *reply, const struct model_inode *inode)
{
    reply->written->inode_id = inode->id;
    return 0;
}

#endif
