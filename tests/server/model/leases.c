/* Write leases, and what the clock ends. */
#include "tests/server/model/answers.h"

static bool is_overdue(const struct model *model, const struct model_lease *lease,
                       uint64_t limit_ms)
{
    return model->now_ms >= MAX(lease->renewed_ms, model->started_ms) + limit_ms;
}

static bool expire_leases(const struct model *model, struct model_inode *top)
{
    bool has_ended_one = false;

    FOR_EACH_INODE (top, inode) {
        if (inode->lease.holder != NULL &&
            is_overdue(model, &inode->lease, model->config->writer_hard_limit_ms)) {
            inode->lease = (struct model_lease){0};
            has_ended_one = true;
        }
    }
    return has_ended_one;
}

bool model_set_clock(struct model *model, uint64_t now_ms)
{
    struct model_deleted *deleted;
    struct model_deleted *next;

    model->now_ms = now_ms;
    bool needs_upkeep = expire_leases(model, model->root);
    LL_FOREACH (model->deleted, deleted) {
        needs_upkeep |= expire_leases(model, deleted->tree);
        if (deleted->is_kept && now_ms >= deleted->deleted_ms + model->config->undelete_window_ms) {
            deleted->is_kept = false;
            needs_upkeep = true;
        }
    }
    LL_FOREACH_SAFE (model->deleted, deleted, next)
        if (needs_upkeep && !deleted->is_kept)
            LL_DELETE(model->deleted, deleted);
    return needs_upkeep;
}

static bool renew_in(const struct model *model, struct model_inode *top, const char *holder)
{
    bool has_any = false;

    FOR_EACH_INODE (top, inode) {
        if (is_same(inode->lease.user, model->user->name) && is_same(inode->lease.holder, holder)) {
            inode->lease.renewed_ms = model->now_ms;
            has_any = true;
        }
    }
    return has_any;
}

/* A lease in a purged tree ends only when upkeep comes to it. */
static int renew(struct model *model, const char *holder, bool *is_certain)
{
    const struct model_deleted *deleted;
    bool has_any = *is_certain = renew_in(model, model->root, holder);

    LL_FOREACH (model->deleted, deleted) {
        if (renew_in(model, deleted->tree, holder)) {
            has_any = true;
            *is_certain |= deleted->is_kept;
        }
    }
    return has_any ? 0 : CAIRN_LEASE_EXPIRED;
}

int answer_renew_lease(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    bool is_certain;

    (void)reply;
    TRY(renew(model, text_of(model->trial, request->renew_lease->holder), &is_certain));
    if (!is_certain)
        model->other_code = CAIRN_LEASE_EXPIRED;
    return 0;
}

void open_lease(struct model *model, struct model_inode *file, ProtobufCBinaryData holder)
{
    bool is_certain;

    file->lease = (struct model_lease){.user = model->user->name,
                                       .holder = text_of(model->trial, holder),
                                       .txid = model->stamp.last_txid};
    renew(model, file->lease.holder, &is_certain);
}

int expect_no_writer(const struct model *model, const struct model_inode *inode)
{
    if (inode->lease.holder == NULL ||
        is_overdue(model, &inode->lease, model->config->writer_soft_limit_ms))
        return 0;
    return CAIRN_LEASE_HELD;
}

/* It checks `rights` before the type. */
static int find_file(struct model *model, ProtobufCBinaryData path, int rights,
                     struct model_inode **file)
{
    struct lookup lookup;

    TRY(model_find(model, path, TO_WRITE, &lookup));
    *file = lookup.last;
    if (rights != 0)
        TRY(model_require(model, *file, rights));
    if (lookup.last->type != PB__INODE_TYPE__FILE)
        return model_is_directory(*file) ? CAIRN_IS_DIRECTORY : CAIRN_INVALID_ARGUMENT;
    return 0;
}

int answer_append(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct model_inode *file;

    TRY(find_file(model, request->append->path, 0, &file));
    TRY(model_require(model, file, W));
    TRY(expect_no_writer(model, file));
    open_lease(model, file, request->append->holder);
    reply->written->length = file->attributes.length;
    return written(reply, file);
}

int answer_recover_lease(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct model_inode *file;

    TRY(find_file(model, request->recover_lease->path, 0, &file));
    if (file->lease.holder != NULL)
        TRY(model_require(model, file, W));
    file->lease = (struct model_lease){0};
    return written(reply, file);
}

static int finish_writing(struct model *model, struct model_inode *file, uint64_t length,
                          ProtobufCBinaryData content, Pb__Reply *reply)
{
    TRY(model_check_quotas(file->parent,
                           (struct weight){0, (int64_t)length - model_weigh(file).bytes}, NULL));
    file->attributes.length = length;
    file->attributes.mtime_ms = model->now_ms;
    if (content.len > 0)
        file->attributes.data = text_of(model->trial, content);
    file->lease = (struct model_lease){0};
    model_note_change(model, file);
    return written(reply, file);
}

int answer_close(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__CloseRequest *close = request->close;
    struct model_inode *file = model_by_id(model->root, close->inode_id);

    if (file == NULL)
        return CAIRN_NOT_FOUND;
    if (file->lease.holder == NULL || file->lease.txid != close->lease_txid ||
        !(model->user->is_superuser || is_same(file->lease.user, model->user->name)))
        return model_require_above(model, file, R | X) == 0 ? CAIRN_LEASE_EXPIRED : CAIRN_NOT_FOUND;
    if (close->length < file->attributes.length)
        return CAIRN_INVALID_ARGUMENT;
    return finish_writing(model, file, close->length, close->content, reply);
}

int answer_truncate(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__TruncateRequest *truncate = request->truncate;
    struct model_inode *file;

    TRY(find_file(model, truncate->path, W, &file));
    TRY(expect_no_writer(model, file));
    if (truncate->length > file->attributes.length)
        return CAIRN_INVALID_ARGUMENT;
    return finish_writing(model, file, truncate->length, truncate->content, reply);
}
