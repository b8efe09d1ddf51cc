/* Each roll is a statement of its own, since C does not fix the order of arguments, and a seed
 * should mean the same to every compiler. */
#include <inttypes.h>
#include <utlist.h>

#include "tests/server/model/model.h"

#define CROWDED_NAMES 120

typedef bool filter_fn(const struct model *model, const struct model_inode *inode);

/* What a request is aimed at. Its path leads there, or now and then astray. */
struct aim {
    struct model *model;
    struct trial *trial;
    const struct model_inode *inode;
    ProtobufCBinaryData path;
};

struct generator {
    Pb__Request__OperationCase operation;
    unsigned weight;
    filter_fn *suits;
    void (*fill)(const struct aim *aim, Pb__Request *request); /* All but the path. */
    enum {
        ITSELF,
        NEW_BELOW,
        IN_SNAPSHOT,
        ANY_TIME,
        NO_PATH
    } reach;
    bool is_step;
};

/* Targets */

static bool is_any(const struct model *model, const struct model_inode *inode)
{
    (void)model;
    (void)inode;
    return true;
}

static bool is_directory(const struct model *model, const struct model_inode *inode)
{
    (void)model;
    return model_is_directory(inode);
}

static bool is_file(const struct model *model, const struct model_inode *inode)
{
    (void)model;
    return inode->type == PB__INODE_TYPE__FILE;
}

static bool is_open(const struct model *model, const struct model_inode *inode)
{
    (void)model;
    return inode->lease.holder != NULL;
}

static bool is_own(const struct model *model, const struct model_inode *inode)
{
    return model_require_owner(model, inode) == 0;
}

static bool is_own_directory(const struct model *model, const struct model_inode *inode)
{
    return is_own(model, inode) && model_is_directory(inode);
}

static bool has_xattrs(const struct model *model, const struct model_inode *inode)
{
    (void)model;
    return inode->attributes.xattrs_txid != 0;
}

static bool has_snapshots(const struct model *model, const struct model_inode *inode)
{
    (void)model;
    for (size_t i = 0; i < COUNT_OF(inode->snapshots); i++)
        if (inode->snapshots[i].root != NULL)
            return true;
    return false;
}

static bool is_shallow(const struct model *model, const struct model_inode *inode)
{
    return model_is_directory(inode) &&
           (inode == model->root || inode->parent == model->root || inode->allows_snapshots);
}

/* `top` if nothing suits. */
static const struct model_inode *pick_inode(struct model *model, struct model_inode *top,
                                            filter_fn *suits)
{
    const struct model_inode *picked = top;
    uint64_t seen = 0;

    CHECK(top != NULL);
    FOR_EACH_INODE (top, inode)
        if (suits(model, inode) && one_in(model->trial, ++seen))
            picked = inode;
    return picked;
}

/* Mostly of a snapshot that the directory has, if it has any. */
static size_t pick_snapshot(struct trial *trial, const struct model_inode *directory)
{
    size_t slot = roll(trial, COUNT_OF(directory->snapshots));

    for (int tries = 0; tries < 4 && directory->snapshots[slot].root == NULL; tries++)
        slot = roll(trial, COUNT_OF(directory->snapshots));
    return slot;
}

static const char *random_name(struct trial *trial)
{
    /* Few, so that they collide; on both sides of 0x80; and some that start others. */
    static const char *const names[] = {"a", "ab", "aé", "b:c", "é", "éa", "日本", "\x01", "\x7f"};

    /* The longest name there can be, which no cache holds. */
    if (one_in(trial, 40))
        return trial_repeat(trial, "語", 85);
    return one_in(trial, 80) ? ".snapshot" : PICK(trial, names);
}

static const char *add_names(struct trial *trial, const char *path, uint64_t count)
{
    while (count-- > 0) {
        const char *name = random_name(trial);

        path = trial_format(trial, "%s/%s", path, name);
    }
    return path;
}

static const char *into_snapshot(struct model *model, const struct model_inode *directory,
                                 const char *path)
{
    struct trial *trial = model->trial;
    size_t slot = pick_snapshot(trial, directory);
    struct model_inode *root = directory->snapshots[slot].root;

    if (one_in(trial, 12))
        return trial_format(trial, "%s/.snapshot", path);
    path = trial_format(trial, "%s/.snapshot/%s", path, model_snapshot_names[slot]);
    if (root == NULL || one_in(trial, 4))
        return path;
    return trial_format(trial, "%s%s", path,
                        model_path(model, root, pick_inode(model, root, is_any)));
}

static const char *by_id(struct model *model, const struct model_inode *inode)
{
    /* A recent id is often of something deleted, or under something deleted. */
    uint64_t id = one_in(model->trial, 3) ? model->last_id + 1 - roll(model->trial, 60) : inode->id;

    return trial_format(model->trial, "/.reserved/.inodes/%" PRIu64, id);
}

static struct aim take_aim(struct model *model, filter_fn *suits, int reach)
{
    static const uint64_t new_names[] = {0, 1, 1, 1, 1, 1, 2, 3};
    struct trial *trial = model->trial;
    bool is_past =
        reach == IN_SNAPSHOT ? !one_in(trial, 20) : one_in(trial, reach == ANY_TIME ? 2 : 50);

    if (is_past)
        suits = has_snapshots;
    struct aim aim = {
        model, trial, pick_inode(model, model->root, one_in(trial, 10) ? is_any : suits), {0}};
    const char *path =
        one_in(trial, 8) ? by_id(model, aim.inode) : model_path(model, model->root, aim.inode);
    if (is_past)
        path = into_snapshot(model, aim.inode, path);
    path = add_names(trial, path,
                     reach == NEW_BELOW || one_in(trial, 12) ? PICK(trial, new_names) : 0);
    if (path[0] == '\0' || one_in(trial, 10))
        path = trial_format(trial, "%s/", path);
    if (one_in(trial, 60))
        path = trial_format(trial, "%s/..", by_id(model, aim.inode));
    aim.path = string_to_pb(path);
    return aim;
}

/* Values */

static ProtobufCBinaryData random_user(struct trial *trial)
{
    return string_to_pb(PICK(trial, model_users).name);
}

static ProtobufCBinaryData random_group(struct trial *trial)
{
    static const char *const groups[] = {"dev", "staff", "supergroup"};

    return string_to_pb(PICK(trial, groups));
}

static ProtobufCBinaryData random_holder(struct trial *trial)
{
    return string_to_pb(one_in(trial, 2) ? "h" : "h2");
}

static ProtobufCBinaryData random_text(struct trial *trial)
{
    static const size_t sizes[] = {0, 0, 0, 1, 2, 30, 30, 4096};

    return string_to_pb(trial_repeat(trial, "c", PICK(trial, sizes)));
}

static uint64_t random_length(struct trial *trial)
{
    return roll(trial, one_in(trial, 20) ? (uint64_t)1 << 44 : 10);
}

static uint64_t random_time(const struct aim *aim)
{
    uint64_t now_ms = aim->model->now_ms;
    const uint64_t times[] = {0, 1, now_ms - 500, now_ms, now_ms + 500, INT64_MAX};

    return PICK(aim->trial, times);
}

static Pb__Attributes *random_attributes(const struct aim *aim)
{
    static const uint32_t modes[] = {0777, 0777, 0777, 01777, 01777, 07777, 0775, 0770, 0711, 0733};
    static const uint32_t umasks[] = {0, 0, 0, 02, 027};
    struct trial *trial = aim->trial;

    if (one_in(trial, 6))
        return NULL;
    Pb__Attributes *attributes = new_message(trial, &pb__attributes__descriptor);
    if (!one_in(trial, 3))
        SET_OPTIONAL(attributes, mode,
                     one_in(trial, 12) ? (uint32_t)roll(trial, 02000) : PICK(trial, modes));
    if (one_in(trial, 3))
        SET_OPTIONAL(attributes, umask, PICK(trial, umasks));
    if (one_in(trial, 5))
        SET_OPTIONAL(attributes, mtime_ms, random_time(aim));
    if (one_in(trial, 5))
        SET_OPTIONAL(attributes, atime_ms, random_time(aim));
    if (one_in(trial, aim->model->user->is_superuser ? 2 : 12))
        attributes->owner = random_user(trial);
    if (one_in(trial, 6))
        attributes->group = random_group(trial);
    return attributes;
}

static ProtobufCBinaryData snapshot_name(const struct aim *aim)
{
    return string_to_pb(model_snapshot_names[pick_snapshot(aim->trial, aim->inode)]);
}

/* Writes */

static void fill_mkdir(const struct aim *aim, Pb__Request *request)
{
    request->mkdir->parents = one_in(aim->trial, 2);
    request->mkdir->exclusive = one_in(aim->trial, 2);
    request->mkdir->attributes = random_attributes(aim);
}

static void fill_create(const struct aim *aim, Pb__Request *request)
{
    request->create->parents = one_in(aim->trial, 2);
    request->create->overwrite = one_in(aim->trial, 2);
    request->create->attributes = random_attributes(aim);
    request->create->length = random_length(aim->trial);
    request->create->content = random_text(aim->trial);
    if (one_in(aim->trial, 3))
        request->create->holder = random_holder(aim->trial);
}

static void fill_symlink(const struct aim *aim, Pb__Request *request)
{
    request->symlink->parents = one_in(aim->trial, 2);
    request->symlink->overwrite = one_in(aim->trial, 2);
    request->symlink->attributes = random_attributes(aim);
    request->symlink->target = aim->path;
}

static void fill_rename(const struct aim *aim, Pb__Request *request)
{
    request->rename->overwrite = one_in(aim->trial, 2);
    request->rename->into_directory = one_in(aim->trial, 4);
    request->rename->as_delete = one_in(aim->trial, 6);
    request->rename->as_hdfs = one_in(aim->trial, 3);
    request->rename->destination = one_in(aim->trial, 5)
                                       ? take_aim(aim->model, is_any, ITSELF).path
                                       : take_aim(aim->model, is_directory, NEW_BELOW).path;
}

static void fill_delete(const struct aim *aim, Pb__Request *request)
{
    request->delete_->recursive = !one_in(aim->trial, 3);
    request->delete_->purge = one_in(aim->trial, 4);
    request->delete_->only_directory = one_in(aim->trial, 12);
    request->delete_->only_file = one_in(aim->trial, 12);
}

static void fill_undelete(const struct aim *aim, Pb__Request *request)
{
    const struct model_deleted *deleted;
    uint64_t seen = 0;

    LL_FOREACH (aim->model->deleted, deleted) {
        if (one_in(aim->trial, ++seen)) {
            request->undelete->path = string_to_pb(deleted->path);
            request->undelete->inode_id = one_in(aim->trial, 3) ? deleted->tree->id : 0;
        }
    }
    if (seen == 0)
        request->undelete->path = string_to_pb("/a");
    if (one_in(aim->trial, 2))
        request->undelete->destination = aim->path;
}

static void fill_set_attributes(const struct aim *aim, Pb__Request *request)
{
    request->set_attributes->attributes = random_attributes(aim);
    request->set_attributes->as_owner = one_in(aim->trial, 10);
    request->set_attributes->as_writer = one_in(aim->trial, 10);
}

static void add_acl_entries(const struct aim *aim, Pb__SetAclRequest *set, bool is_default)
{
    struct trial *trial = aim->trial;

    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        bool is_base = slot == SLOT_OWNER || slot == SLOT_GROUP || slot == SLOT_OTHER;
        bool is_usual = is_base && set->action == PB__SET_ACL_REQUEST__ACTION__REPLACE;
        bool is_rare = is_base && set->action == PB__SET_ACL_REQUEST__ACTION__REMOVE;

        if (is_usual ? one_in(trial, 12) : !one_in(trial, is_rare ? 12 : 3))
            continue;
        Pb__AclEntry *entry = APPEND(trial, set, entries, acl_entry);
        entry->is_default = is_default;
        entry->type = model_principals[slot].type;
        entry->name = string_to_pb(model_principals[slot].name);
        entry->permissions = one_in(trial, is_base ? 5 : 2) ? (uint32_t)roll(trial, 8) : 7;
    }
}

static void fill_set_acl(const struct aim *aim, Pb__Request *request)
{
    Pb__SetAclRequest *set = request->set_acl;

    set->action = (Pb__SetAclRequest__Action)(1 + roll(aim->trial, one_in(aim->trial, 2) ? 3 : 5));
    if (set->action > PB__SET_ACL_REQUEST__ACTION__REMOVE && !one_in(aim->trial, 10))
        return;
    if (one_in(aim->trial, model_is_directory(aim->inode) ? 2 : 10))
        add_acl_entries(aim, set, true);
    if (!one_in(aim->trial, 4))
        add_acl_entries(aim, set, false);
}

static void fill_set_xattr(const struct aim *aim, Pb__Request *request)
{
    request->set_xattr->name = string_to_pb(PICK(aim->trial, model_xattr_names));
    request->set_xattr->value = random_text(aim->trial);
    request->set_xattr->only_create = one_in(aim->trial, 5);
    request->set_xattr->only_replace = one_in(aim->trial, 8);
}

static void fill_remove_xattr(const struct aim *aim, Pb__Request *request)
{
    request->remove_xattr->name = string_to_pb(PICK(aim->trial, model_xattr_names));
}

/* Close to what the directory holds, so that it bites. */
static void fill_set_quota(const struct aim *aim, Pb__Request *request)
{
    struct weight used = model_weigh((struct model_inode *)aim->inode);
    struct trial *trial = aim->trial;
    Pb__Quota *quota = request->set_quota->quota = new_message(trial, &pb__quota__descriptor);

    if (one_in(trial, 2))
        SET_OPTIONAL(quota, names, (uint64_t)used.names - 1 + roll(trial, 8));
    if (one_in(trial, 3))
        SET_OPTIONAL(quota, bytes, (uint64_t)MAX(used.bytes - 3, 0) + roll(trial, 20));
    request->set_quota->clear_names = one_in(trial, quota->names > 0 ? 15 : 2);
    request->set_quota->clear_bytes = one_in(trial, quota->bytes > 0 ? 15 : 2);
}

static void fill_append(const struct aim *aim, Pb__Request *request)
{
    request->append->holder = random_holder(aim->trial);
}

static void fill_renew_lease(const struct aim *aim, Pb__Request *request)
{
    request->renew_lease->holder = random_holder(aim->trial);
}

static void fill_close(const struct aim *aim, Pb__Request *request)
{
    Pb__CloseRequest *close = request->close;

    close->inode_id = one_in(aim->trial, 10) ? aim->model->last_id : aim->inode->id;
    close->lease_txid = aim->inode->lease.txid - one_in(aim->trial, 10);
    close->length = one_in(aim->trial, 6) ? 0 : aim->inode->attributes.length;
    close->length += random_length(aim->trial);
    close->content = random_text(aim->trial);
}

static void fill_truncate(const struct aim *aim, Pb__Request *request)
{
    request->truncate->length = roll(aim->trial, aim->inode->attributes.length + 2);
    request->truncate->content = random_text(aim->trial);
}

static void fill_allow_snapshots(const struct aim *aim, Pb__Request *request)
{
    request->allow_snapshots->allow = !one_in(aim->trial, 5);
    request->allow_snapshots->as_hdfs = one_in(aim->trial, 3);
}

static void fill_create_snapshot(const struct aim *aim, Pb__Request *request)
{
    request->create_snapshot->as_hdfs = one_in(aim->trial, 6);
    request->create_snapshot->name = string_to_pb(PICK(aim->trial, model_snapshot_names));
}

static void fill_delete_snapshot(const struct aim *aim, Pb__Request *request)
{
    request->delete_snapshot->name = snapshot_name(aim);
}

static void fill_rename_snapshot(const struct aim *aim, Pb__Request *request)
{
    request->rename_snapshot->name = snapshot_name(aim);
    request->rename_snapshot->new_name = string_to_pb(PICK(aim->trial, model_snapshot_names));
}

/* Its txid is at an edge of the inode's last change, and so never within a restore. */
static Pb__Condition *random_condition(struct model *model)
{
    struct aim aim = take_aim(model, is_any, ITSELF);
    struct stamp stamp = model_last_change(aim.inode);
    Pb__Condition *condition = new_message(aim.trial, &pb__condition__descriptor);

    condition->path = aim.path;
    condition->test = one_in(aim.trial, 2) ? PB__CONDITION__TEST__UNCHANGED
                                           : (Pb__Condition__Test)(1 + roll(aim.trial, 2));
    condition->txid = one_in(aim.trial, 4) ? stamp.first_txid - 1 : stamp.last_txid;
    return condition;
}

static Pb__Step *random_step(struct model *model);

/* Steps are tried on a copy, so that they build on each other and most of them can succeed. */
static void fill_transact(const struct aim *aim, Pb__Request *request)
{
    Pb__TransactRequest *transact = request->transact;
    struct model scratch = *aim->model;

    scratch.stamp = (struct stamp){INT64_MAX, INT64_MAX}; /* No client knows it beforehand. */
    for (uint64_t tries = 1 + roll(aim->trial, 14); tries > 0; tries--) {
        Pb__Request *rehearsal = REQUEST(aim->trial, TRANSACT);
        Pb__Step *step = *PUSH(aim->trial, rehearsal->transact, steps) = random_step(&scratch);

        if (reply_code(model_answer(&scratch, rehearsal)) == CAIRN_OK || one_in(aim->trial, 12) ||
            (tries == 1 && transact->n_steps == 0))
            *PUSH(aim->trial, transact, steps) = step;
    }
}

/* Reads */

static void fill_list(const struct aim *aim, Pb__Request *request)
{
    request->list->start_after = string_to_pb(one_in(aim->trial, 3) ? random_name(aim->trial) : "");
    request->list->limit = (uint32_t)roll(aim->trial, 4);
}

static void fill_stat(const struct aim *aim, Pb__Request *request)
{
    request->stat->rights = one_in(aim->trial, 4) ? (uint32_t)roll(aim->trial, 8) : 0;
}

static void fill_get_xattrs(const struct aim *aim, Pb__Request *request)
{
    if (!one_in(aim->trial, 3))
        return;
    request->get_xattrs->name = string_to_pb(PICK(aim->trial, model_xattr_names));
    if (one_in(aim->trial, 3))
        *PUSH(aim->trial, request->get_xattrs, more_names) =
            string_to_pb(PICK(aim->trial, model_xattr_names));
}

static void fill_list_snapshots(const struct aim *aim, Pb__Request *request)
{
    if (one_in(aim->trial, 3))
        request->list_snapshots->start_after = snapshot_name(aim);
}

static void fill_diff_snapshots(const struct aim *aim, Pb__Request *request)
{
    request->diff_snapshots->as_hdfs = one_in(aim->trial, 2);
    if (!request->diff_snapshots->as_hdfs || !one_in(aim->trial, 4))
        request->diff_snapshots->from = snapshot_name(aim);
    if (one_in(aim->trial, 2))
        request->diff_snapshots->to = snapshot_name(aim);
}

static Pb__Range *random_range(struct trial *trial, uint64_t middle, uint64_t reach)
{
    if (!one_in(trial, 5))
        return NULL;
    Pb__Range *range = new_message(trial, &pb__range__descriptor);
    range->min = middle - roll(trial, reach + 1);
    if (!one_in(trial, 3))
        SET_OPTIONAL(range, max, range->min + roll(trial, 2 * reach));
    return range;
}

static void fill_find(const struct aim *aim, Pb__Request *request)
{
    static const char *const patterns[] = {"*", "a*", "A*", "?", "??", "É*", "*[aé]", "[!a]*", "s"};
    struct trial *trial = aim->trial;
    Pb__FindRequest *find = request->find;

    find->name = string_to_pb(one_in(trial, 3) ? PICK(trial, patterns) : "");
    find->ignore_case = one_in(trial, 2);
    find->paths_only = one_in(trial, 3);
    find->allowing_snapshots = one_in(trial, 6);
    if (one_in(trial, 4))
        find->type = (Pb__InodeType)(1 + roll(trial, 3));
    if (one_in(trial, 6))
        find->owner = random_user(trial);
    if (one_in(trial, 6))
        find->group = random_group(trial);
    find->length = random_range(trial, 4, 4);
    find->mtime_ms = random_range(trial, aim->model->now_ms, 2000);
    find->atime_ms = random_range(trial, aim->model->now_ms, 2000);
    find->depth = random_range(trial, 2, 2);
}

/* The mix */

#define OP(name) PB__REQUEST__OPERATION_##name

static const struct generator writes[] = {
    {OP(MKDIR), 14, is_directory, fill_mkdir, NEW_BELOW, true},
    {OP(CREATE), 14, is_directory, fill_create, NEW_BELOW, true},
    {OP(SYMLINK), 3, is_directory, fill_symlink, NEW_BELOW, true},
    {OP(RENAME), 16, is_any, fill_rename, ITSELF, true},
    {OP(DELETE), 8, is_any, fill_delete, ITSELF, true},
    {OP(UNDELETE), 3, is_directory, fill_undelete, NEW_BELOW, true},
    {OP(SET_ATTRIBUTES), 7, is_own, fill_set_attributes, ITSELF, true},
    {OP(SET_ACL), 6, is_own, fill_set_acl, ITSELF, true},
    {OP(SET_XATTR), 5, is_any, fill_set_xattr, ITSELF, true},
    {OP(REMOVE_XATTR), 3, has_xattrs, fill_remove_xattr, ITSELF, true},
    {OP(SET_QUOTA), 3, is_directory, fill_set_quota, ITSELF, true},
    {OP(CLOSE), 3, is_open, fill_close, NO_PATH, true},
    {OP(TRUNCATE), 3, is_file, fill_truncate, ITSELF, true},
    {OP(APPEND), 4, is_file, fill_append, ITSELF, false},
    {OP(RENEW_LEASE), 2, is_any, fill_renew_lease, NO_PATH, false},
    {OP(RECOVER_LEASE), 1, is_open, NULL, ITSELF, false},
    {OP(ALLOW_SNAPSHOTS), 2, is_directory, fill_allow_snapshots, ITSELF, false},
    {OP(CREATE_SNAPSHOT), 2, is_shallow, fill_create_snapshot, ITSELF, false},
    {OP(CREATE_SNAPSHOT), 1, is_own_directory, fill_create_snapshot, ITSELF, false},
    {OP(DELETE_SNAPSHOT), 3, has_snapshots, fill_delete_snapshot, ITSELF, false},
    {OP(RENAME_SNAPSHOT), 2, has_snapshots, fill_rename_snapshot, ITSELF, false},
    {OP(RESTORE_SNAPSHOT), 3, has_snapshots, NULL, IN_SNAPSHOT, false},
    {OP(TRANSACT), 4, is_any, fill_transact, NO_PATH, false},
};

static const struct generator clearing[] = {
    {OP(DELETE), 1, is_directory, fill_delete, ITSELF, true},
};

static const struct generator reads[] = {
    {OP(STAT), 4, is_any, fill_stat, ANY_TIME, false},
    {OP(LIST), 4, is_directory, fill_list, ANY_TIME, false},
    {OP(USAGE), 3, is_directory, NULL, ANY_TIME, false},
    {OP(GET_ACL), 2, is_any, NULL, ANY_TIME, false},
    {OP(GET_XATTRS), 3, has_xattrs, fill_get_xattrs, ANY_TIME, false},
    {OP(LIST_SNAPSHOTS), 1, has_snapshots, fill_list_snapshots, ITSELF, false},
    {OP(LIST_DELETED), 1, is_any, NULL, NO_PATH, false},
    {OP(FIND), 3, is_directory, fill_find, ANY_TIME, false},
    {OP(DIFF_SNAPSHOTS), 3, has_snapshots, fill_diff_snapshots, ITSELF, false},
};

static const struct generator *draw(struct trial *trial, const struct generator *generators,
                                    size_t count)
{
    uint64_t total = 0;

    for (size_t i = 0; i < count; i++)
        total += generators[i].weight;
    for (uint64_t lot = roll(trial, total); lot >= generators->weight; generators++)
        lot -= generators->weight;
    return generators;
}

static Pb__Request *generate(struct model *model, const struct generator *generator)
{
    struct aim aim = take_aim(model, generator->suits, generator->reach);
    Pb__Request *request = new_request(model->trial, generator->operation);

    if (generator->reach != NO_PATH)
        *request_path(request) = aim.path;
    if (generator->fill != NULL)
        generator->fill(&aim, request);
    return request;
}

static Pb__Step *random_step(struct model *model)
{
    const struct generator *generator = draw(model->trial, writes, COUNT_OF(writes));

    return generator->is_step ? step_of(model->trial, generate(model, generator))
                              : condition_step(model->trial, random_condition(model));
}

Pb__Request *model_random_write(struct model *model)
{
    if (model_weigh(model->root).names > CROWDED_NAMES && one_in(model->trial, 4))
        return generate(model, clearing);
    return generate(model, draw(model->trial, writes, COUNT_OF(writes)));
}

Pb__Request *model_random_read(struct model *model)
{
    return generate(model, draw(model->trial, reads, COUNT_OF(reads)));
}
