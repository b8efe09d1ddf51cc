/* Stat, List, Usage and Find. */
#include <fnmatch.h>
#include <locale.h>

#include "tests/server/model/answers.h"

void model_describe(const struct model *model, const struct model_inode *inode, Pb__Inode *out)
{
    const struct model_attributes *attributes = &inode->attributes;

    out->id = inode->id;
    out->type = inode->type;
    out->mode = model_mode(attributes);
    out->owner = string_to_pb(attributes->owner);
    out->group = string_to_pb(attributes->group);
    out->mtime_ms = attributes->mtime_ms;
    out->atime_ms = attributes->atime_ms;
    out->length = attributes->length;
    *(inode->type == PB__INODE_TYPE__FILE ? &out->content : &out->target) =
        string_to_pb(attributes->data);
    if (model_require(model, inode, R) != 0)
        out->content = string_to_pb("");
    out->children = model_require(model, inode, R) == 0 ? model_count_children(inode) : 0;
    if (model_is_within(inode, model->root)) {
        out->allows_snapshots = inode->allows_snapshots;
        out->snapshots = (uint32_t)model_count_snapshots(inode);
    }
    out->has_acl =
        attributes->acl[SLOT_MASK] != NO_ENTRY || attributes->default_acl[SLOT_OWNER] != NO_ENTRY;
}

struct stamp model_last_change(const struct model_inode *inode)
{
    struct stamp stamp = inode->changed_below;

    for (; inode != NULL; inode = inode->parent)
        if (inode->changed.last_txid > stamp.last_txid)
            stamp = inode->changed;
    return stamp;
}

int answer_stat(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct lookup lookup;

    TRY(model_find(model, request->stat->path, TO_READ, &lookup));
    TRY(model_require(model, lookup.last, (int)request->stat->rights));
    model_describe(model, lookup.last, reply->inode);
    reply->inode->is_open = lookup.snapshot == NULL && lookup.last->lease.holder != NULL;
    model->stat_stamp = lookup.snapshot == NULL
                            ? model_last_change(lookup.last)
                            : (struct stamp){lookup.snapshot->txid, lookup.snapshot->txid};
    return 0;
}

static void offer_entry(struct model *model, const Pb__ListRequest *list, Pb__Listing *listing,
                        const struct model_inode *inode, const char *name)
{
    if (model_compare_names(name, text_of(model->trial, list->start_after)) <= 0)
        return;
    listing->more = listing->n_entries == (list->limit == 0 ? 1000 : list->limit);
    if (listing->more)
        return;
    Pb__Inode *entry = APPEND(model->trial, listing, entries, inode);
    model_describe(model, inode, entry);
    entry->name = string_to_pb(name);
}

int answer_list(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct lookup lookup;

    TRY(model_find(model, request->list->path, TO_READ, &lookup));
    const struct model_inode *inode = lookup.last;
    if (!model_is_directory(inode)) {
        reply->listing->total = 1;
        model_describe(model, inode, APPEND(model->trial, reply->listing, entries, inode));
        return 0;
    }
    TRY(model_require(model, inode, R | X));
    if (lookup.snapshotted != NULL && lookup.snapshot == NULL) {
        reply->listing->total = model_count_snapshots(inode);
        for (size_t i = 0; i < COUNT_OF(model_snapshot_names); i++)
            if (inode->snapshots[i].root != NULL)
                offer_entry(model, request->list, reply->listing, inode->snapshots[i].root,
                            model_snapshot_names[i]);
        return 0;
    }
    for (const struct model_inode *child = inode->children; child != NULL; child = child->next)
        offer_entry(model, request->list, reply->listing, child, child->name);
    reply->listing->total = model_count_children(inode);
    model->may_promise_more = lookup.snapshot != NULL && reply->listing->n_entries > 0;
    return 0;
}

static Pb__Quota *quota_of(struct model *model, struct weight limits)
{
    if (limits.names == MODEL_NO_LIMIT && limits.bytes == MODEL_NO_LIMIT)
        return NULL;
    Pb__Quota *quota = new_message(model->trial, &pb__quota__descriptor);
    if (limits.names != MODEL_NO_LIMIT)
        SET_OPTIONAL(quota, names, (uint64_t)limits.names);
    if (limits.bytes != MODEL_NO_LIMIT)
        SET_OPTIONAL(quota, bytes, (uint64_t)limits.bytes);
    return quota;
}

int answer_usage(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct lookup lookup;

    TRY(model_find(model, request->usage->path, TO_READ, &lookup));
    TRY(model_require_readable_tree(model, lookup.last));
    reply->totals->quota = quota_of(model, lookup.last->quota);
    FOR_EACH_INODE (lookup.last, inode) {
        reply->totals->directories += model_is_directory(inode);
        reply->totals->files += !model_is_directory(inode);
        reply->totals->bytes += inode->attributes.length;
        reply->totals->space += inode->attributes.length;
    }
    return 0;
}

static bool is_at_most(uint64_t value, const Pb__Range *range)
{
    return range == NULL || range->optional_max_case == PB__RANGE__OPTIONAL_MAX__NOT_SET ||
           value <= range->max;
}

static bool is_in_range(uint64_t value, const Pb__Range *range)
{
    return is_at_most(value, range) && (range == NULL || value >= range->min);
}

static bool is_unset_or(ProtobufCBinaryData wanted, const char *text)
{
    return wanted.len == 0 || bytes_equal(from_pb(wanted), bytes_of_string(text));
}

static bool matches_pattern(struct model *model, const Pb__FindRequest *find, const char *path)
{
    const char *name = is_same(path, "/") ? path : strrchr(path, '/') + 1;
    locale_t usual = uselocale(newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0));
    int rc = fnmatch(text_of(model->trial, find->name), name, find->ignore_case ? FNM_CASEFOLD : 0);

    freelocale(uselocale(usual));
    return rc == 0;
}

static bool passes(struct model *model, const Pb__FindRequest *find,
                   const struct model_inode *inode, const char *path, uint64_t depth)
{
    const struct model_attributes *attributes = &inode->attributes;

    return (find->type == PB__INODE_TYPE__INODE_TYPE_UNSPECIFIED || find->type == inode->type) &&
           is_unset_or(find->owner, attributes->owner) &&
           is_unset_or(find->group, attributes->group) &&
           is_in_range(attributes->length, find->length) &&
           is_in_range(attributes->mtime_ms, find->mtime_ms) &&
           is_in_range(attributes->atime_ms, find->atime_ms) && is_in_range(depth, find->depth) &&
           (find->name.len == 0 || matches_pattern(model, find, path));
}

/* NOLINTNEXTLINE(misc-no-recursion): the trees are shallow. */
static void search(struct model *model, const Pb__FindRequest *find,
                   const struct model_inode *inode, const char *path, uint64_t depth,
                   Pb__Found *found)
{
    const char *shown = path[0] == '\0' ? "/" : path;
    bool is_own_snapshottable = inode->allows_snapshots && model_is_within(inode, model->root) &&
                                model_require_owner(model, inode) == 0;

    found->scanned += !find->allowing_snapshots;
    if (passes(model, find, inode, shown, depth) &&
        (is_own_snapshottable || !find->allowing_snapshots)) {
        Pb__Inode *out = APPEND(model->trial, found, inodes, inode);

        out->name = string_to_pb(shown);
        out->type = inode->type;
        if (!find->paths_only)
            model_describe(model, inode, out);
        if (!find->allowing_snapshots) {
            out->allows_snapshots = false;
            out->snapshots = 0;
        }
    }
    if (!model_is_directory(inode) || !is_at_most(depth + 1, find->depth))
        return;
    if (!find->allowing_snapshots && model_require(model, inode, R | X) != 0) {
        *PUSH(model->trial, found, denied) = string_to_pb(shown);
        return;
    }
    for (const struct model_inode *child = inode->children; child != NULL; child = child->next)
        search(model, find, child, trial_format(model->trial, "%s/%s", path, child->name),
               depth + 1, found);
}

int answer_find(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct lookup lookup;

    TRY(model_find(model, request->find->path, TO_READ, &lookup));
    if (lookup.snapshotted != NULL && lookup.snapshot == NULL)
        return CAIRN_INVALID_ARGUMENT;
    search(model, request->find, lookup.last, lookup.path, 0, reply->found);
    return 0;
}
