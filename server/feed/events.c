#include "server/feed/events.h"

#include "server/namespace/edit_reader.h"
#include "server/operations/describe.h"
#include "server/operations/ids.h"
#include "server/operations/path.h"

#define FIELD(name) bit_of(PB__EVENT__FIELD__##name)
#define PATH_BYTES_PER_COST 64

/* One side of a change, as the reader has it. */
struct side {
    const Edit__Entry *entry; /* NULL if it is out of view. */
    bool is_unlisted;
};

static struct side side_of(const struct scope *scope, const Edit__Entry *entry)
{
    if (scope_standing(scope, entry) != IN_VIEW)
        return (struct side){0};
    return (struct side){entry, scope_is_unlisted(scope, entry)};
}

static bool is_directory(const Edit__Entry *entry)
{
    return entry->type == INODE_DIRECTORY;
}

/* What is owed */

static bool leads_to_root(struct scope *scope, const Edit__Entry *entry)
{
    return scope_standing(scope, entry) == ABOVE_ROOT && is_directory(entry) &&
           scope_allows(scope, entry->access, MAY_SEARCH);
}

/* What there is to know of an inode beyond its event: its entries, and its extended attributes. */
static unsigned hidden_parts(struct scope *scope, struct side side, bool has_xattrs)
{
    if (side.entry == NULL)
        return 0;
    bool shows_entries =
        is_directory(side.entry) && scope_allows(scope, side.entry->access, MAY_READ | MAY_SEARCH);
    bool shows_xattrs = has_xattrs && scope->watch->request->details &&
                        scope_allows(scope, side.entry->access, MAY_READ);
    return (unsigned)shows_entries << 1 | shows_xattrs;
}

static bool wants_listings(const struct watch *watch)
{
    return (watch->kinds & bit_of(PB__EVENT__KIND__LISTING)) != 0;
}

/* A tree that was left out for its origin is this cluster's own from now on. */
static void note_promotion(struct watch *watch, const struct occurrence *occurrence)
{
    const Edit__Mirror *mirror = occurrence->change->mirror;

    if (wants_listings(watch) && watch_skips(watch, mirror) &&
        path_is_within(from_pb(mirror->path), watch->root))
        debt_add_all(&watch->follower->debt, occurrence->txid);
}

/* A tree that has been given a source may be left out for it, or no longer be. */
static void note_new_source(struct scope *scope, const struct occurrence *occurrence)
{
    struct side top = side_of(scope, occurrence->change->after);
    struct watch *watch = scope->watch;

    if (top.entry != NULL && wants_listings(watch) && !uuid_is_null(watch->skipped_origin))
        debt_add(&watch->follower->debt, occurrence->txid, top.entry->id);
}

static void note_debt(struct scope *scope, const struct occurrence *occurrence, struct side before,
                      struct side after)
{
    const Edit__Change *change = occurrence->change;
    struct debt *debt = &scope->watch->follower->debt;

    if ((change->before == NULL && !change->revives) || !wants_listings(scope->watch))
        return;
    if (leads_to_root(scope, change->before) != leads_to_root(scope, change->after))
        debt_add_all(debt, occurrence->txid);
    if (after.entry == NULL || after.is_unlisted)
        return;
    /* Out of an unlisted tree the reader brings whatever it had at that path, however stale. */
    bool has_xattrs = after.entry->xattrs_txid != 0 || change->n_xattrs > 0;
    if (before.is_unlisted ||
        hidden_parts(scope, before, has_xattrs) != hidden_parts(scope, after, has_xattrs))
        debt_add(debt, occurrence->txid, after.entry->id);
}

/* What is shown */

static Pb__Event__Kind kind_of(const Edit__Batch *shared, const struct occurrence *occurrence)
{
    const Edit__Change *change = occurrence->change;

    if (change->before == NULL)
        return change->revives ? PB__EVENT__KIND__UNDELETE : PB__EVENT__KIND__CREATE;
    if (change->after == NULL)
        return PB__EVENT__KIND__DELETE;
    if (edit_is_rename(shared, change))
        return PB__EVENT__KIND__RENAME;
    return occurrence->lease_kind == EDIT__KIND__END_LEASE ? PB__EVENT__KIND__CLOSE
                                                           : PB__EVENT__KIND__UPDATE;
}

/* One that goes could be read only under the access from before. */
static bool shows_xattr(struct scope *scope, const Edit__Change *change, const Edit__Xattr *xattr)
{
    if (xattr->removed &&
        (change->before == NULL || !scope_allows(scope, change->before->access, MAY_READ)))
        return false;
    return user_sees_xattr(scope->watch->call->user, from_pb(xattr->name));
}

static uint32_t changed_fields(struct scope *scope, const Edit__Change *change)
{
    const Edit__Entry *before = change->before;
    const Edit__Entry *after = change->after;
    struct access old = scope_access(scope, before->access);
    struct access new = scope_access(scope, after->access);
    bool may_read = scope_allows(scope, after->access, MAY_READ);
    uint32_t fields = 0;

    fields |= old.mode != new.mode ? FIELD(MODE) : 0;
    fields |= !bytes_equal(old.owner, new.owner) ? FIELD(OWNER) : 0;
    fields |= !bytes_equal(old.group, new.group) ? FIELD(GROUP) : 0;
    fields |= !bytes_equal(old.acl, new.acl) ? FIELD(ACL) : 0;
    fields |= before->mtime_offset_ms != after->mtime_offset_ms ? FIELD(MTIME) : 0;
    fields |= before->atime_offset_ms != after->atime_offset_ms ? FIELD(ATIME) : 0;
    fields |= before->length != after->length ? FIELD(LENGTH) : 0;
    if ((may_read || after->type == INODE_SYMLINK) &&
        !bytes_equal(from_pb(before->data), from_pb(after->data)))
        fields |= FIELD(CONTENT);
    for (size_t i = 0; may_read && i < change->n_xattrs; i++)
        if (shows_xattr(scope, change, change->xattrs[i]))
            fields |= FIELD(XATTRS);
    return fields;
}

static bool is_named(struct watch *watch, struct side side)
{
    return side.entry != NULL &&
           pattern_matches(&watch->pattern, path_shown(from_pb(side.entry->name)));
}

static bool passes(struct watch *watch, Pb__Event__Kind kind, uint32_t fields, struct side before,
                   struct side after)
{
    const Edit__Entry *entry = after.entry != NULL ? after.entry : before.entry;

    if (entry == NULL || (watch->kinds & bit_of(kind)) == 0)
        return false;
    if (kind == PB__EVENT__KIND__UPDATE && watch->fields != UINT32_MAX &&
        (watch->fields & fields) == 0)
        return false;
    return (is_directory(entry) &&
            (kind == PB__EVENT__KIND__RENAME || kind == PB__EVENT__KIND__DELETE ||
             kind == PB__EVENT__KIND__UNDELETE)) ||
           is_named(watch, after) || is_named(watch, before);
}

static ProtobufCBinaryData path_of(struct scope *scope, const Edit__Entry *entry)
{
    struct call *call = scope->watch->call;
    struct bytes path = edit_entry_path(scope->shared, entry, call->arena);

    spend(&call->budget, path.size / PATH_BYTES_PER_COST);
    return to_pb(path_shown(path));
}

static Pb__Inode *describe_side(struct scope *scope, struct side side, uint64_t time_ms)
{
    const Edit__Entry *entry = side.entry;

    if (entry == NULL)
        return NULL;
    const Edit__Access *access = scope->shared->accesses[entry->access];
    Pb__Inode *out = call_new(scope->watch->call, &pb__inode__descriptor);

    out->name = path_of(scope, entry);
    out->id = entry->id;
    out->type = (Pb__InodeType)entry->type;
    out->mode = access->mode;
    out->owner = access->owner;
    out->group = access->group;
    out->has_acl = access->acl.len > 0;
    out->mtime_ms = time_ms + (uint64_t)entry->mtime_offset_ms;
    out->atime_ms = time_ms + (uint64_t)entry->atime_offset_ms;
    out->length = entry->length;
    describe_layout(&(struct inode){.layout = from_pb(entry->layout)}, out);
    if (entry->type == INODE_SYMLINK)
        out->target = entry->data;
    else if (entry->data.len > 0 && scope_allows(scope, entry->access, MAY_READ))
        out->content = entry->data;
    return out;
}

static void describe_fields(struct call *call, uint32_t fields, Pb__Event *event)
{
    if (fields != 0)
        event->fields = arena_alloc(call->arena, PB__EVENT__FIELD__QUOTA * sizeof *event->fields);
    for (unsigned field = 1; fields >> field != 0; field++)
        if ((fields & bit_of(field)) != 0)
            event->fields[event->n_fields++] = (Pb__Event__Field)field;
}

static void describe_details(struct scope *scope, const Edit__Change *change, Pb__Event *event)
{
    struct access access = scope_access(scope, change->after->access);
    struct call *call = scope->watch->call;

    if (access.acl.size > 0)
        describe_acl(call, &access, &event->acl, &event->n_acl);
    if (change->settings != NULL)
        event->quota =
            describe_quota(call, change->settings->max_names, change->settings->max_bytes);
    if (change->n_xattrs == 0 || !scope_allows(scope, change->after->access, MAY_READ))
        return;
    event->removed_xattrs =
        arena_alloc(call->arena, change->n_xattrs * sizeof(ProtobufCBinaryData));
    for (size_t i = 0; i < change->n_xattrs; i++) {
        const Edit__Xattr *xattr = change->xattrs[i];
        if (!shows_xattr(scope, change, xattr))
            continue;
        if (xattr->removed)
            event->removed_xattrs[event->n_removed_xattrs++] = xattr->name;
        else
            describe_xattr(call, (struct xattr){from_pb(xattr->name), from_pb(xattr->value)},
                           &event->xattrs, &event->n_xattrs);
    }
}

static Pb__Event *begin_event(struct scope *scope, const struct occurrence *occurrence,
                              Pb__Event__Kind kind)
{
    const Edit__Change *change = occurrence->change;
    Pb__Event *event = watch_add_event(scope->watch, kind, occurrence->txid);

    event->time_ms = edit_time_ms(scope->shared, change);
    event->keeps_mtime = change->keeps_mtime;
    event->user = scope->shared->users[change->user];
    if (change->origin.len > 0)
        event->origin = id_text(change->origin.data, scope->watch->call->arena);
    return event;
}

static void add_with_sides(struct scope *scope, const struct occurrence *occurrence,
                           Pb__Event__Kind kind, uint32_t fields, struct side before,
                           struct side after)
{
    struct watch *watch = scope->watch;

    if (occurrence->is_old || !passes(watch, kind, fields, before, after))
        return;
    Pb__Event *event = begin_event(scope, occurrence, kind);
    event->before = describe_side(scope, before, event->time_ms);
    event->after = describe_side(scope, after, event->time_ms);
    event->before_is_unlisted = before.is_unlisted;
    event->after_is_unlisted = after.is_unlisted;
    describe_fields(watch->call, fields, event);
    if (event->after != NULL) {
        event->after->is_open = occurrence->lease_kind == EDIT__KIND__OPEN_LEASE;
        if (watch->request->details)
            describe_details(scope, occurrence->change, event);
    }
    watch_weigh_event(watch, event);
}

static void add_entry_event(struct scope *scope, const struct occurrence *occurrence)
{
    const Edit__Change *change = occurrence->change;
    struct side before = side_of(scope, change->before);
    struct side after = side_of(scope, change->after);
    Pb__Event__Kind kind = kind_of(scope->shared, occurrence);
    bool is_update = kind == PB__EVENT__KIND__UPDATE || kind == PB__EVENT__KIND__CLOSE;

    note_debt(scope, occurrence, before, after);
    add_with_sides(scope, occurrence, kind,
                   is_update && after.entry != NULL ? changed_fields(scope, change) : 0, before,
                   after);
}

static void add_snapshot_event(struct scope *scope, const struct occurrence *occurrence,
                               struct side directory)
{
    const Edit__Change *change = occurrence->change;

    if (occurrence->is_old ||
        !passes(scope->watch, PB__EVENT__KIND__SNAPSHOT, 0, directory, directory))
        return;
    Pb__Event *event = begin_event(scope, occurrence, PB__EVENT__KIND__SNAPSHOT);
    event->path = path_of(scope, directory.entry);
    if (change->kind == EDIT__KIND__CREATE_SNAPSHOT) {
        event->snapshot = change->snapshot->name;
    } else {
        event->old_snapshot = change->snapshot->name;
        event->snapshot = change->snapshot->new_name;
    }
    watch_weigh_event(scope->watch, event);
}

/* It takes rx on a directory to know of its quota and its snapshots. */
static struct side open_directory(struct scope *scope, const Edit__Entry *entry)
{
    return scope_allows(scope, entry->access, MAY_READ | MAY_SEARCH) ? side_of(scope, entry)
                                                                     : (struct side){0};
}

void events_add(struct scope *scope, const struct occurrence *occurrence)
{
    const Edit__Change *change = occurrence->change;

    if (change->origin.len > 0 &&
        uuid_compare(change->origin.data, scope->watch->skipped_origin) == 0)
        return;
    switch (change->kind) {
    case EDIT__KIND__ENTRY:
        add_entry_event(scope, occurrence);
        break;
    case EDIT__KIND__SETTINGS: {
        struct side directory = open_directory(scope, change->after);
        add_with_sides(scope, occurrence, PB__EVENT__KIND__UPDATE, FIELD(QUOTA), directory,
                       directory);
        break;
    }
    case EDIT__KIND__CREATE_SNAPSHOT:
    case EDIT__KIND__DELETE_SNAPSHOT:
    case EDIT__KIND__RENAME_SNAPSHOT:
        add_snapshot_event(scope, occurrence, open_directory(scope, change->after));
        break;
    case EDIT__KIND__SET_MIRROR:
        note_new_source(scope, occurrence);
        break;
    case EDIT__KIND__DROP_MIRROR:
        note_promotion(scope->watch, occurrence);
        break;
    default:
        break;
    }
}
