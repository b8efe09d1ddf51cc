/* ClientProtocol: rights, ACLs and extended attributes. */
#include "access.pb-c.h"
#include "server/hadoop/rows.h"
#include "server/namespace/xattrs.h"

#define ACTION(name) PB__SET_ACL_REQUEST__ACTION__##name

static int check_access(struct hadoop_call *call)
{
    const Hadoop__CheckAccessRequest *request = call->request;

    return hadoop_ask_stat(call, request->path, request->rights);
}

/* A Stat that asks for no rights finds a symlink itself, and DIR for DIR/.snapshot. */
static int answer_access(struct hadoop_call *call, const Pb__Reply *reply)
{
    const Hadoop__CheckAccessRequest *request = call->request;

    if (reply->inode->type == PB__INODE_TYPE__SYMLINK)
        return hadoop_throw_unresolved(call, request->path);
    return hadoop_names_snapshots(request->path)
               ? hadoop_throw(call, FILE_NOT_FOUND_EXCEPTION, "a list of snapshots has no rights")
               : HADOOP_ANSWERED;
}

/* ACLs. Both protocols have the types of entry in the same order. */

static int ask_set_acl(struct hadoop_call *call, Pb__SetAclRequest__Action action)
{
    const Hadoop__AclRequest *request = call->request;
    Pb__SetAclRequest *set = hadoop_prepare(call, PB__REQUEST__OPERATION_SET_ACL);

    set->path = request->path;
    set->action = action;
    for (size_t i = 0; i < request->n_entries; i++) {
        const Hadoop__AclEntry *given = request->entries[i];
        Pb__AclEntry *entry =
            hadoop_append(call, &pb__acl_entry__descriptor, &set->entries, &set->n_entries);
        entry->is_default = given->is_default;
        entry->type = (Pb__AclEntry__Type)(PB__ACL_ENTRY__TYPE__USER + (unsigned)given->type);
        entry->name = given->name;
        entry->permissions = given->permissions;
    }
    return HADOOP_ASK;
}

static int set_acl(struct hadoop_call *call)
{
    const Hadoop__AclRequest *request = call->request;

    return ask_set_acl(call, request->n_entries > 0 ? ACTION(REPLACE) : ACTION(REMOVE_ALL));
}

static int modify_entries(struct hadoop_call *call)
{
    return ask_set_acl(call, ACTION(MODIFY));
}

static int remove_entries(struct hadoop_call *call)
{
    return ask_set_acl(call, ACTION(REMOVE));
}

static int remove_default_acl(struct hadoop_call *call)
{
    return ask_set_acl(call, ACTION(REMOVE_DEFAULT));
}

static int remove_acl(struct hadoop_call *call)
{
    return ask_set_acl(call, ACTION(REMOVE_ALL));
}

static int refuse_acl(struct hadoop_call *call, const Pb__Error *error)
{
    if (error->code == PB__CODE__INVALID_ARGUMENT || error->code == PB__CODE__LIMIT_EXCEEDED)
        return hadoop_throw_error_as(call, ACL_EXCEPTION, error);
    return hadoop_throw_error(call, error);
}

static int get_acl(struct hadoop_call *call)
{
    if (hadoop_names_snapshots(hadoop_path(call)))
        return hadoop_ask_stat(call, hadoop_path(call), 0);
    Pb__GetAclRequest *get = hadoop_prepare(call, PB__REQUEST__OPERATION_GET_ACL);
    get->path = hadoop_path(call);
    return HADOOP_ASK;
}

/* HDFS leaves out what the mode holds: the owner, the others, and the mask or else the group. */
static bool is_in_mode(const Pb__Acl *acl, const Pb__AclEntry *entry)
{
    bool has_mask = false;

    if (entry->is_default || entry->name.len > 0)
        return false;
    for (size_t i = 0; i < acl->n_entries; i++)
        has_mask |=
            !acl->entries[i]->is_default && acl->entries[i]->type == PB__ACL_ENTRY__TYPE__MASK;
    return entry->type != PB__ACL_ENTRY__TYPE__GROUP || !has_mask;
}

void hadoop_add_acl_entry(struct hadoop_call *call, const Pb__AclEntry *found,
                          Hadoop__AclEntry ***entries, size_t *count)
{
    Hadoop__AclEntry *entry = hadoop_append(call, &hadoop__acl_entry__descriptor, entries, count);

    entry->type = (Hadoop__AclEntry__Type)(found->type - PB__ACL_ENTRY__TYPE__USER);
    entry->is_default = found->is_default;
    entry->permissions = found->permissions;
    entry->has_name = found->name.len > 0;
    entry->name = found->name;
}

static int answer_acl(struct hadoop_call *call, const Pb__Reply *reply)
{
    Hadoop__AclResponse *response = call->response;
    Hadoop__AclResponse__Status *status = response->status =
        hadoop_new(call, &hadoop__acl_response__status__descriptor);

    if (reply->result_case == PB__REPLY__RESULT_INODE)
        return hadoop_is_snapshottable(reply->inode)
                   ? HADOOP_ANSWERED
                   : hadoop_throw(call, FILE_NOT_FOUND_EXCEPTION,
                                  "that directory does not allow snapshots");
    const Pb__Acl *acl = reply->acl;
    status->owner = acl->owner;
    status->group = acl->group;
    status->is_sticky = (acl->mode & MODE_STICKY) != 0;
    status->permission = hadoop_permission(call, acl->mode);
    for (size_t i = 0; i < acl->n_entries; i++)
        if (!is_in_mode(acl, acl->entries[i]))
            hadoop_add_acl_entry(call, acl->entries[i], &status->entries, &status->n_entries);
    return HADOOP_ANSWERED;
}

/* Extended attributes */

static const char *const prefixes[] = {
    [HADOOP__XATTR__SPACE__USER] = "user.",         [HADOOP__XATTR__SPACE__TRUSTED] = "trusted.",
    [HADOOP__XATTR__SPACE__SECURITY] = "security.", [HADOOP__XATTR__SPACE__SYSTEM] = "system.",
    [HADOOP__XATTR__SPACE__RAW] = "raw.",
};

static ProtobufCBinaryData whole_name(struct hadoop_call *call, const Hadoop__Xattr *xattr)
{
    const char *prefix = (size_t)xattr->space < COUNT_OF(prefixes) ? prefixes[xattr->space] : ".";

    return HADOOP_JOIN(call, bytes_of_string(prefix), from_pb(xattr->name));
}

static int check_has_xattr(struct hadoop_call *call)
{
    if (((const Hadoop__XattrRequest *)call->request)->xattr == NULL)
        return hadoop_throw(call, HADOOP_ILLEGAL_ARGUMENT_EXCEPTION, "no attribute is named");
    return 0;
}

static int set_xattr(struct hadoop_call *call)
{
    const Hadoop__XattrRequest *request = call->request;
    bool may_create = (request->flags & HADOOP__XATTR_REQUEST__FLAG__MAY_CREATE) != 0;
    bool may_replace = (request->flags & HADOOP__XATTR_REQUEST__FLAG__MAY_REPLACE) != 0;

    TRY(check_has_xattr(call));
    if (!may_create && !may_replace)
        return hadoop_throw(call, HADOOP_ILLEGAL_ARGUMENT_EXCEPTION,
                            "setXAttr needs the flag CREATE, REPLACE or both");
    Pb__SetXattrRequest *set = hadoop_prepare(call, PB__REQUEST__OPERATION_SET_XATTR);
    set->path = request->path;
    set->name = whole_name(call, request->xattr);
    set->value = request->xattr->value;
    set->only_create = !may_replace;
    set->only_replace = !may_create;
    return HADOOP_ASK;
}

static int remove_xattr(struct hadoop_call *call)
{
    const Hadoop__XattrRequest *request = call->request;

    TRY(check_has_xattr(call));
    Pb__RemoveXattrRequest *remove = hadoop_prepare(call, PB__REQUEST__OPERATION_REMOVE_XATTR);
    remove->path = request->path;
    remove->name = whole_name(call, request->xattr);
    return HADOOP_ASK;
}

/* The prefixes that Cairn lacks are those that HDFS keeps for itself. */
static int refuse_xattrs(struct hadoop_call *call, const Pb__Error *error)
{
    return error->code == PB__CODE__INVALID_ARGUMENT
               ? hadoop_throw_error_as(call, ACCESS_CONTROL_EXCEPTION, error)
               : hadoop_throw_error(call, error);
}

static bool is_oversized(const Hadoop__XattrRequest *request)
{
    return request->xattr->name.len + request->xattr->value.len > XATTR_MAX_SIZE;
}

static int refuse_xattr_change(struct hadoop_call *call, const Pb__Error *error)
{
    if (error->code == PB__CODE__EXISTS || error->code == PB__CODE__NO_XATTR)
        return hadoop_throw_error_as(call, IO_EXCEPTION, error);
    if (error->code == PB__CODE__LIMIT_EXCEEDED && is_oversized(call->request))
        return hadoop_throw_error_as(call, HADOOP_ILLEGAL_ARGUMENT_EXCEPTION, error);
    return refuse_xattrs(call, error);
}

static int get_xattrs(struct hadoop_call *call)
{
    const Hadoop__XattrsRequest *request = call->request;
    Pb__GetXattrsRequest *get = hadoop_prepare(call, PB__REQUEST__OPERATION_GET_XATTRS);

    get->path = request->path;
    if (request->n_xattrs == 0)
        return HADOOP_ASK;
    get->name = whole_name(call, request->xattrs[0]);
    get->more_names = arena_alloc(&call->arena, request->n_xattrs * sizeof *get->more_names);
    for (size_t i = 1; i < request->n_xattrs; i++)
        get->more_names[get->n_more_names++] = whole_name(call, request->xattrs[i]);
    return HADOOP_ASK;
}

void hadoop_add_xattr(struct hadoop_call *call, const Pb__Xattr *found, Hadoop__Xattr ***xattrs,
                      size_t *count)
{
    Hadoop__Xattr *xattr = hadoop_append(call, &hadoop__xattr__descriptor, xattrs, count);
    struct bytes name = from_pb(found->name);

    for (size_t space = 0; space < COUNT_OF(prefixes); space++) {
        if (!bytes_start_with(name, bytes_of_string(prefixes[space])))
            continue;
        xattr->space = (Hadoop__Xattr__Space)space;
        xattr->name = to_pb(bytes_after(name, strlen(prefixes[space])));
    }
    xattr->has_value = found->value.len > 0;
    xattr->value = found->value;
}

static int answer_xattrs(struct hadoop_call *call, const Pb__Reply *reply)
{
    Hadoop__XattrsResponse *response = call->response;

    for (size_t i = 0; i < reply->xattrs->n_xattrs; i++)
        hadoop_add_xattr(call, reply->xattrs->xattrs[i], &response->xattrs, &response->n_xattrs);
    return HADOOP_ANSWERED;
}

#define ACL_CHANGE(name, function)                                                        \
    {                                                                                     \
        name, HADOOP_TYPES(acl_request, empty), .begin = (function), .refuse = refuse_acl \
    }

static const struct hadoop_method rows[] = {
    {"checkAccess", HADOOP_TYPES(check_access_request, empty), .begin = check_access,
     .answer = answer_access},
    ACL_CHANGE("setAcl", set_acl),
    ACL_CHANGE("modifyAclEntries", modify_entries),
    ACL_CHANGE("removeAclEntries", remove_entries),
    ACL_CHANGE("removeDefaultAcl", remove_default_acl),
    ACL_CHANGE("removeAcl", remove_acl),
    {"getAclStatus", HADOOP_TYPES(path_request, acl_response), .begin = get_acl,
     .answer = answer_acl},
    {"setXAttr", HADOOP_TYPES(xattr_request, empty), .begin = set_xattr,
     .refuse = refuse_xattr_change, .is_at_most_once = true},
    {"removeXAttr", HADOOP_TYPES(xattr_request, empty), .begin = remove_xattr,
     .refuse = refuse_xattr_change, .is_at_most_once = true},
    {"getXAttrs", HADOOP_MESSAGES(xattrs), .begin = get_xattrs, .answer = answer_xattrs,
     .refuse = refuse_xattrs},
    {"listXAttrs", HADOOP_MESSAGES(xattrs), .begin = get_xattrs, .answer = answer_xattrs},
};

const struct hadoop_table hadoop_access_table = {HADOOP_CLIENT_PROTOCOL, rows, COUNT_OF(rows)};
