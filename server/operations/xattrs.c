/* Reading and changing extended attributes. */
#include "server/namespace/xattrs.h"

#include "base/text.h"
#include "proto/message.h"
#include "server/operations/describe.h"
#include "server/operations/handlers.h"
#include "server/operations/path.h"
#include "server/operations/plan.h"

#define MAX_NAMES_ASKED 64

static bool is_in(struct bytes name, const char *prefix)
{
    return name.size > strlen(prefix) && bytes_start_with(name, bytes_of_string(prefix));
}

static int check_name(struct call *call, struct bytes name)
{
    TRY(text_check("extended attribute's name", name, NAME_MAX_SIZE, call->err));
    if (is_in(name, "trusted."))
        return call_require_superuser(call, "use trusted. attributes");
    if (!is_in(name, "user."))
        return error_set(call->err, CAIRN_INVALID_ARGUMENT,
                         "an extended attribute's name is user.NAME or trusted.NAME, not %s",
                         QUOTED(name));
    return 0;
}

static int absent(struct call *call, const struct walk *walk, struct bytes name)
{
    return error_set(call->err, CAIRN_NO_XATTR, "%s has no extended attribute %s",
                     QUOTED(path_shown(walk->path)), QUOTED(name));
}

static int find_for_change(struct call *call, ProtobufCBinaryData path, struct walk *walk,
                           struct xattrs *xattrs)
{
    TRY(call_find(call, path, walk));
    const struct inode *inode = &walk_last(walk)->inode;
    bool is_sticky = inode->type == INODE_DIRECTORY &&
                     (access_get(call->view, inode->access_id).mode & MODE_STICKY) != 0;
    TRY(is_sticky ? call_require_owner(call, walk) : call_require(call, walk, MAY_WRITE));
    xattrs_get(walk->sight, inode, call->arena, xattrs);
    return 0;
}

static int change_xattr(struct call *call, const struct walk *walk, struct xattr given,
                        bool removes)
{
    struct inode inode = plan_last_inode(call, walk);
    Edit__Change change = EDIT__CHANGE__INIT;
    Edit__Xattr xattr = EDIT__XATTR__INIT;
    Edit__Xattr *list = &xattr;

    xattr.name = to_pb(given.name);
    xattr.value = to_pb(given.value);
    xattr.removed = removes;
    change.xattrs = &list;
    change.n_xattrs = 1;
    inode.xattrs_txid = draft_txid(call->draft);
    plan_update_last(call, walk, &inode, NULL, &change);
    return call_written(call, inode.id);
}

int plan_check_xattr(struct call *call, struct xattr xattr)
{
    const uint8_t *dot = xattr.name.size > 0 ? memchr(xattr.name.data, '.', xattr.name.size) : NULL;
    size_t prefix_size = dot != NULL ? (size_t)(dot + 1 - xattr.name.data) : 0;
    size_t size = xattr.name.size - prefix_size + xattr.value.size;

    if (size > XATTR_MAX_SIZE)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "the extended attribute has %zu bytes with its name; the limit is %zu",
                         size, XATTR_MAX_SIZE);
    return check_name(call, xattr.name);
}

static void add_xattr(struct call *call, Edit__Change *change, struct xattr xattr, bool removes)
{
    Edit__Xattr *out =
        call_append(call, &edit__xattr__descriptor, &change->xattrs, &change->n_xattrs);

    out->name = to_pb(xattr.name);
    out->value = to_pb(removes ? bytes_of(NULL, 0) : xattr.value);
    out->removed = removes;
}

Edit__Change plan_xattr_changes(struct call *call, const struct xattrs *from,
                                const struct xattrs *to)
{
    Edit__Change change = EDIT__CHANGE__INIT;

    for (size_t i = 0; i < from->count; i++)
        if (xattrs_find(to, from->items[i].name) == NULL)
            add_xattr(call, &change, from->items[i], true);
    for (size_t i = 0; i < to->count; i++) {
        const struct xattr *same = xattrs_find(from, to->items[i].name);
        if (same == NULL || !bytes_equal(same->value, to->items[i].value))
            add_xattr(call, &change, to->items[i], false);
    }
    return change;
}

int plan_set_xattr(struct call *call)
{
    const Pb__SetXattrRequest *request = call->request->set_xattr;
    struct xattr xattr = {from_pb(request->name), from_pb(request->value)};
    struct xattrs xattrs = {0};
    struct walk walk;

    TRY(plan_check_xattr(call, xattr));
    TRY(find_for_change(call, request->path, &walk, &xattrs));
    bool exists = xattrs_find(&xattrs, xattr.name) != NULL;
    if (exists && request->only_create)
        return error_set(call->err, CAIRN_EXISTS, "%s already has the extended attribute %s",
                         QUOTED(path_shown(walk.path)), QUOTED(xattr.name));
    if (!exists && request->only_replace)
        return absent(call, &walk, xattr.name);
    if (!exists && xattrs.count == XATTRS_MAX_COUNT)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "%s has no room for another extended attribute; the limit is %d",
                         QUOTED(path_shown(walk.path)), XATTRS_MAX_COUNT);
    return change_xattr(call, &walk, xattr, false);
}

int plan_remove_xattr(struct call *call)
{
    const Pb__RemoveXattrRequest *request = call->request->remove_xattr;
    struct xattr xattr = {.name = from_pb(request->name)};
    struct xattrs xattrs = {0};
    struct walk walk;

    TRY(check_name(call, xattr.name));
    TRY(find_for_change(call, request->path, &walk, &xattrs));
    if (xattrs_find(&xattrs, xattr.name) == NULL)
        return absent(call, &walk, xattr.name);
    return change_xattr(call, &walk, xattr, true);
}

static struct bytes name_asked(const Pb__GetXattrsRequest *request, size_t index)
{
    return from_pb(index == 0 ? request->name : request->more_names[index - 1]);
}

int read_xattrs(struct call *call)
{
    const Pb__GetXattrsRequest *request = call->request->get_xattrs;
    size_t asked =
        request->name.len > 0 || request->n_more_names > 0 ? 1 + request->n_more_names : 0;
    Pb__Xattrs *result = call_result(call);
    struct xattrs xattrs;
    struct walk walk;

    if (asked > MAX_NAMES_ASKED)
        return error_set(call->err, CAIRN_LIMIT_EXCEEDED,
                         "%zu extended attributes are named; the limit is %d", asked,
                         MAX_NAMES_ASKED);
    for (size_t i = 0; i < asked; i++)
        TRY(check_name(call, name_asked(request, i)));
    TRY(call_find(call, request->path, &walk));
    TRY(call_require(call, &walk, MAY_READ));
    xattrs_get(walk.sight, &walk_last(&walk)->inode, call->arena, &xattrs);
    for (size_t i = 0; i < asked; i++) {
        const struct xattr *xattr = xattrs_find(&xattrs, name_asked(request, i));
        if (xattr == NULL)
            return absent(call, &walk, name_asked(request, i));
        describe_xattr(call, *xattr, &result->xattrs, &result->n_xattrs);
    }
    for (size_t i = 0; asked == 0 && i < xattrs.count; i++)
        if (user_sees_xattr(call->user, xattrs.items[i].name))
            describe_xattr(call, xattrs.items[i], &result->xattrs, &result->n_xattrs);
    return 0;
}
