/* Attributes, quotas and extended attributes. */
#include "tests/server/model/answers.h"

#define TRUSTED_SLOT 0

const char *const model_xattr_names[] = {"trusted.a", "user.é", "user.a"};

int apply_attributes(struct model *model, const Pb__Attributes *given,
                     struct model_attributes *attributes)
{
    if (given == NULL)
        return 0;
    const char *owner =
        given->owner.len > 0 ? text_of(model->trial, given->owner) : attributes->owner;
    const char *group =
        given->group.len > 0 ? text_of(model->trial, given->group) : attributes->group;

    if (!is_same(owner, attributes->owner) ||
        !(is_same(group, attributes->group) || model_is_member(model->user, group)))
        TRY(model_require_superuser(model));
    attributes->owner = owner;
    attributes->group = group;
    if (given->optional_mode_case != PB__ATTRIBUTES__OPTIONAL_MODE__NOT_SET)
        model_set_mode(attributes, given->mode);
    if (given->optional_mtime_case != PB__ATTRIBUTES__OPTIONAL_MTIME__NOT_SET)
        attributes->mtime_ms = given->mtime_ms;
    if (given->optional_atime_case != PB__ATTRIBUTES__OPTIONAL_ATIME__NOT_SET)
        attributes->atime_ms = given->atime_ms;
    return 0;
}

int answer_set_attributes(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__Attributes *given = request->set_attributes->attributes;
    struct lookup lookup;

    TRY(model_find(model, request->set_attributes->path, TO_WRITE, &lookup));
    if (request->set_attributes->as_owner)
        TRY(model_require_owner(model, lookup.last));
    if (request->set_attributes->as_writer)
        TRY(model_require(model, lookup.last, W));
    if (given == NULL)
        return written(reply, lookup.last);
    bool sets_access = given->optional_mode_case != PB__ATTRIBUTES__OPTIONAL_MODE__NOT_SET ||
                       given->owner.len > 0 || given->group.len > 0;
    bool sets_times = given->optional_mtime_case != PB__ATTRIBUTES__OPTIONAL_MTIME__NOT_SET ||
                      given->optional_atime_case != PB__ATTRIBUTES__OPTIONAL_ATIME__NOT_SET;

    if (sets_access)
        TRY(model_require_owner(model, lookup.last));
    if (sets_times)
        TRY(model_require(model, lookup.last, W));
    if (given->group.len > 0 && !model_is_member(model->user, text_of(model->trial, given->group)))
        TRY(model_require_superuser(model));
    TRY(apply_attributes(model, given, &lookup.last->attributes));
    if (sets_access || sets_times)
        model_note_change(model, lookup.last);
    return written(reply, lookup.last);
}

int answer_set_quota(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__SetQuotaRequest *set = request->set_quota;
    bool has_names = set->quota->optional_names_case != PB__QUOTA__OPTIONAL_NAMES__NOT_SET;
    bool has_bytes = set->quota->optional_bytes_case != PB__QUOTA__OPTIONAL_BYTES__NOT_SET;
    struct lookup lookup;

    TRY(model_require_superuser(model));
    TRY(model_find_directory(model, set->path, TO_WRITE, &lookup));
    if ((has_names && (set->clear_names || set->quota->names == 0)) ||
        (has_bytes && set->clear_bytes))
        return CAIRN_INVALID_ARGUMENT;
    if (has_names || set->clear_names)
        lookup.last->quota.names = has_names ? (int64_t)set->quota->names : MODEL_NO_LIMIT;
    if (has_bytes || set->clear_bytes)
        lookup.last->quota.bytes = has_bytes ? (int64_t)set->quota->bytes : MODEL_NO_LIMIT;
    model_note_change_in(model, lookup.last);
    return written(reply, lookup.last);
}

static int check_visible(const struct model *model, size_t slot)
{
    return slot == TRUSTED_SLOT ? model_require_superuser(model) : 0;
}

static int find_for_change(struct model *model, ProtobufCBinaryData path, size_t slot,
                           struct model_inode **inode)
{
    struct lookup lookup;

    TRY(check_visible(model, slot));
    TRY(model_find(model, path, TO_WRITE, &lookup));
    *inode = lookup.last;
    if (model_is_directory(*inode) && model_is_sticky(*inode))
        return model_require_owner(model, *inode);
    return model_require(model, *inode, W);
}

static int change_xattr(struct model *model, struct model_inode *inode, size_t slot,
                        const char *value, Pb__Reply *reply)
{
    inode->attributes.xattrs[slot] = value;
    inode->attributes.xattrs_txid = model->stamp.last_txid;
    model_note_change(model, inode);
    return written(reply, inode);
}

int answer_set_xattr(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__SetXattrRequest *set = request->set_xattr;
    size_t slot = model_slot(model, model_xattr_names, set->name);
    struct model_inode *inode;

    TRY(find_for_change(model, set->path, slot, &inode));
    bool exists = inode->attributes.xattrs[slot] != NULL;
    if (exists ? set->only_create : set->only_replace)
        return exists ? CAIRN_EXISTS : CAIRN_NO_XATTR;
    return change_xattr(model, inode, slot, text_of(model->trial, set->value), reply);
}

int answer_remove_xattr(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    size_t slot = model_slot(model, model_xattr_names, request->remove_xattr->name);
    struct model_inode *inode;

    TRY(find_for_change(model, request->remove_xattr->path, slot, &inode));
    if (inode->attributes.xattrs[slot] == NULL)
        return CAIRN_NO_XATTR;
    return change_xattr(model, inode, slot, NULL, reply);
}

int answer_get_xattrs(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__GetXattrsRequest *get = request->get_xattrs;
    size_t slots[COUNT_OF(model_xattr_names)];
    size_t count = 0;
    struct lookup lookup;

    for (; get->name.len > 0 && count <= get->n_more_names; count++) {
        slots[count] = model_slot(model, model_xattr_names,
                                  count == 0 ? get->name : get->more_names[count - 1]);
        TRY(check_visible(model, slots[count]));
    }
    TRY(model_find(model, get->path, TO_READ, &lookup));
    TRY(model_require(model, lookup.last, R));
    const char **values = lookup.last->attributes.xattrs;
    for (size_t slot = 0; get->name.len == 0 && slot < COUNT_OF(model_xattr_names); slot++)
        if (values[slot] != NULL && check_visible(model, slot) == 0)
            slots[count++] = slot;
    for (size_t i = 0; i < count; i++) {
        if (values[slots[i]] == NULL)
            return CAIRN_NO_XATTR;
        Pb__Xattr *xattr = APPEND(model->trial, reply->xattrs, xattrs, xattr);
        xattr->name = string_to_pb(model_xattr_names[slots[i]]);
        xattr->value = string_to_pb(values[slots[i]]);
    }
    return 0;
}
