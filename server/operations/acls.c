/* Reading and changing ACLs, by the rules of setfacl. */
#include "base/text.h"
#include "proto/message.h"
#include "server/namespace/acl.h"
#include "server/operations/describe.h"
#include "server/operations/handlers.h"
#include "server/operations/path.h"
#include "server/operations/plan.h"

static struct acl_entry unnamed(bool is_default, enum acl_type type)
{
    return (struct acl_entry){.is_default = is_default, .type = type};
}

static size_t count_in_scope(const struct acl *acl, bool is_default)
{
    size_t count = 0;

    for (size_t i = 0; i < acl->count; i++)
        count += acl->entries[i].is_default == is_default;
    return count;
}

static void clear_scope(struct acl *acl, bool is_default)
{
    for (size_t i = acl->count; i-- > 0;)
        if (acl->entries[i].is_default == is_default)
            acl_remove(acl, acl->entries[i]);
}

static int check_counts(const struct acl *acl, struct cairn_error *err)
{
    for (int is_default = 0; is_default < 2; is_default++)
        if (count_in_scope(acl, is_default) > ACL_MAX_ENTRIES)
            return error_set(err, CAIRN_LIMIT_EXCEEDED,
                             "the ACL would have %zu %s entries or more; the limit is %d",
                             count_in_scope(acl, is_default), is_default ? "default" : "access",
                             ACL_MAX_ENTRIES);
    return 0;
}

static int read_entry(const Pb__AclEntry *given, struct acl *acl, struct cairn_error *err)
{
    struct acl_entry entry = {given->is_default, (enum acl_type)(given->type - FIRST_ACL_TYPE),
                              from_pb(given->name), given->permissions};

    if (given->type < FIRST_ACL_TYPE || given->type > PB__ACL_ENTRY__TYPE__OTHER ||
        entry.permissions > 7)
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "an ACL entry needs a type, and permissions from 0 to 7");
    TRY(text_check("name in an ACL entry", entry.name, PRINCIPAL_MAX_SIZE, err));
    if (entry.name.size > 0 && entry.type > ACL_GROUP)
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "a mask or other entry cannot have a name, and one has %s",
                         QUOTED(entry.name));
    if (acl_find(acl, entry) != NULL)
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "an ACL entry, with the name %s, is given twice", QUOTED(entry.name));
    acl_put(acl, entry);
    return check_counts(acl, err);
}

static int read_entries(const Pb__SetAclRequest *request, struct acl *given,
                        struct cairn_error *err)
{
    if (request->action < PB__SET_ACL_REQUEST__ACTION__REPLACE ||
        request->action > PB__SET_ACL_REQUEST__ACTION__REMOVE_ALL)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "SetAcl needs an action");
    if (request->action == PB__SET_ACL_REQUEST__ACTION__REPLACE && request->n_entries == 0)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "this action takes one or more entries");
    if (request->action > PB__SET_ACL_REQUEST__ACTION__REMOVE && request->n_entries > 0)
        return error_set(err, CAIRN_INVALID_ARGUMENT, "this action takes no entries");
    for (size_t i = 0; i < request->n_entries; i++)
        TRY(read_entry(request->entries[i], given, err));
    return 0;
}

/* A default ACL takes what it lacks from the access ACL. */
static int complete_base(struct acl *acl, bool is_default, struct cairn_error *err)
{
    static const enum acl_type base[] = {ACL_USER, ACL_GROUP, ACL_OTHER};

    for (size_t i = 0; i < COUNT_OF(base); i++) {
        const struct acl_entry *of_access = acl_find(acl, unnamed(false, base[i]));
        if (of_access == NULL)
            return error_set(err, CAIRN_INVALID_ARGUMENT,
                             "an ACL needs its user, group and other entries");
        if (acl_find(acl, unnamed(is_default, base[i])) == NULL)
            acl_put(acl, (struct acl_entry){is_default, base[i], {0}, of_access->permissions});
    }
    return 0;
}

/* Unless the request speaks of the mask, it is whatever lets every entry have its way. */
static int complete_mask(struct acl *acl, bool is_default, bool is_given, struct cairn_error *err)
{
    struct acl_entry mask = unnamed(is_default, ACL_MASK);
    bool has_mask = acl_find(acl, mask) != NULL;
    bool has_names = false;

    for (const struct acl_entry *entry = acl->entries; entry < acl->entries + acl->count; entry++) {
        if (entry->is_default != is_default || (entry->name.size == 0 && entry->type != ACL_GROUP))
            continue;
        has_names |= entry->name.size > 0;
        mask.permissions |= entry->permissions;
    }
    if (is_given && has_names && !has_mask)
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "the mask cannot be removed while the ACL has named entries");
    if (!is_given && (has_names || has_mask))
        acl_put(acl, mask);
    return 0;
}

static int change_scope(struct acl *acl, struct acl *given, bool is_default,
                        Pb__SetAclRequest__Action action, struct cairn_error *err)
{
    size_t count_before = acl->count;

    if (count_in_scope(given, is_default) == 0)
        return 0;
    if (action == PB__SET_ACL_REQUEST__ACTION__REPLACE)
        clear_scope(acl, is_default);
    for (size_t i = 0; i < given->count; i++)
        if (given->entries[i].is_default == is_default)
            (action == PB__SET_ACL_REQUEST__ACTION__REMOVE ? acl_remove
                                                           : acl_put)(acl, given->entries[i]);
    if (action == PB__SET_ACL_REQUEST__ACTION__REMOVE &&
        (acl->count == count_before || (is_default && count_in_scope(acl, true) == 0)))
        return 0;
    TRY(complete_base(acl, is_default, err));
    return complete_mask(acl, is_default, acl_find(given, unnamed(is_default, ACL_MASK)) != NULL,
                         err);
}

int plan_whole_acl(struct call *call, Pb__AclEntry *const *entries, size_t count,
                   struct access *access)
{
    struct acl given = {0};
    struct acl acl = {0};

    for (size_t i = 0; i < count; i++)
        TRY(read_entry(entries[i], &given, call->err));
    TRY(change_scope(&acl, &given, false, PB__SET_ACL_REQUEST__ACTION__REPLACE, call->err));
    TRY(change_scope(&acl, &given, true, PB__SET_ACL_REQUEST__ACTION__REPLACE, call->err));
    TRY(check_counts(&acl, call->err));
    acl_store(&acl, call->arena, access);
    return 0;
}

static void strip(struct acl *acl, bool access_too)
{
    clear_scope(acl, true);
    for (size_t i = acl->count; access_too && i-- > 0;)
        if (acl->entries[i].name.size > 0 || acl->entries[i].type == ACL_MASK)
            acl_remove(acl, acl->entries[i]);
}

/* In HDFS a default mask alone makes no default ACL, as it does in setfacl. */
static void drop_lone_default_mask(struct acl *acl, struct acl *given,
                                   Pb__SetAclRequest__Action action)
{
    if (count_in_scope(given, true) != 1 || acl_find(given, unnamed(true, ACL_MASK)) == NULL)
        return;
    if (action == PB__SET_ACL_REQUEST__ACTION__REPLACE)
        clear_scope(acl, true);
    if (count_in_scope(acl, true) == 0)
        clear_scope(given, true);
}

int plan_set_acl(struct call *call)
{
    const Pb__SetAclRequest *request = call->request->set_acl;
    struct acl given = {0};
    struct acl acl;
    struct walk walk;

    TRY(call_find(call, request->path, &walk));
    TRY(call_require_owner(call, &walk));
    TRY(read_entries(request, &given, call->err));
    struct inode inode = plan_last_inode(call, &walk);
    struct access access = access_get(call->view, inode.access_id);

    acl_of(&access, &acl);
    if (call->is_from_hadoop)
        drop_lone_default_mask(&acl, &given, request->action);
    if (request->action > PB__SET_ACL_REQUEST__ACTION__REMOVE)
        strip(&acl, request->action == PB__SET_ACL_REQUEST__ACTION__REMOVE_ALL);
    TRY(change_scope(&acl, &given, false, request->action, call->err));
    TRY(change_scope(&acl, &given, true, request->action, call->err));
    if (inode.type != INODE_DIRECTORY && count_in_scope(&acl, true) > 0)
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "only a directory can have a default ACL, and %s is none",
                         QUOTED(walk.path));
    TRY(check_counts(&acl, call->err));

    acl_store(&acl, call->arena, &access);
    plan_update_last(call, &walk, &inode, &access, NULL);
    return call_written(call, inode.id);
}

int read_acl(struct call *call)
{
    struct walk walk;

    TRY(call_find(call, call->request->get_acl->path, &walk));
    struct access access = access_get(call->view, walk_last(&walk)->inode.access_id);
    Pb__Acl *result = call_result(call);

    result->owner = to_pb(access.owner);
    result->group = to_pb(access.group);
    result->mode = access.mode;
    describe_acl(call, &access, &result->entries, &result->n_entries);
    return 0;
}
