/* The results of the feed's calls. */
#include "client/conversion.h"

struct cairn_position convert_position(const Pb__FeedPosition *from)
{
    return from != NULL ? (struct cairn_position){from->txid, from->owed_txid}
                        : (struct cairn_position){0};
}

static const struct cairn_inode *convert_side(struct conversion *conversion, const Pb__Inode *from)
{
    if (from == NULL)
        return NULL;
    struct cairn_inode *side = ARENA_NEW(conversion->arena, struct cairn_inode);
    *side = convert_inode(conversion, from);
    return side;
}

static void convert_details(struct conversion *conversion, const Pb__Event *from,
                            struct cairn_event *to)
{
    const char **removed =
        (const char **)arena_alloc(conversion->arena, from->n_removed_xattrs * sizeof *removed);

    to->acl = convert_acl_entries(conversion, from->acl, from->n_acl);
    to->acl_count = from->n_acl;
    to->xattrs = convert_xattr_list(conversion, from->xattrs, from->n_xattrs);
    to->xattr_count = from->n_xattrs;
    for (; to->removed_xattr_count < from->n_removed_xattrs; to->removed_xattr_count++)
        removed[to->removed_xattr_count] =
            convert_string(conversion, from->removed_xattrs[to->removed_xattr_count]);
    to->removed_xattrs = removed;
    if (from->quota != NULL) {
        struct cairn_quota *quota = ARENA_NEW(conversion->arena, struct cairn_quota);
        *quota = convert_quota(from->quota);
        to->quota = quota;
    }
}

static struct cairn_event convert_event(struct conversion *conversion, const Pb__Event *from,
                                        const char *cluster_id)
{
    struct cairn_event event = {
        .kind = (enum cairn_event_kind)from->kind,
        .txid = from->txid,
        .time_ms = from->time_ms,
        .user = convert_string(conversion, from->user),
        .origin = from->origin.len > 0 ? convert_word(conversion, from->origin) : cluster_id,
        .before = convert_side(conversion, from->before),
        .after = convert_side(conversion, from->after),
        .snapshot = convert_string(conversion, from->snapshot),
        .old_snapshot = convert_string(conversion, from->old_snapshot),
        .before_is_unlisted = from->before_is_unlisted,
        .after_is_unlisted = from->after_is_unlisted,
        .keeps_mtime = from->keeps_mtime,
    };
    const struct cairn_inode *side = event.after != NULL ? event.after : event.before;

    event.path = side != NULL ? side->name : convert_string(conversion, from->path);
    conversion->valid &= event.path[0] == '/' && cairn_event_kind_name(event.kind) != NULL;
    for (size_t i = 0; i < from->n_fields; i++)
        if (cairn_field_name((enum cairn_field)from->fields[i]) != NULL)
            event.fields |= CAIRN_BIT(from->fields[i]);
    convert_details(conversion, from, &event);
    return event;
}

bool convert_events(const Pb__Changes *page, const char *cluster_id, struct cairn_event *events,
                    struct arena *arena)
{
    struct conversion conversion = {arena, true};

    for (size_t i = 0; i < page->n_events; i++)
        events[i] = convert_event(&conversion, page->events[i], cluster_id);
    return conversion.valid;
}

static struct cairn_subscriptions convert_subscriptions(struct conversion *conversion,
                                                        const Pb__Subscriptions *from)
{
    struct cairn_subscription *all =
        arena_alloc(conversion->arena, from->n_subscriptions * sizeof *all);

    for (size_t i = 0; i < from->n_subscriptions; i++) {
        const Pb__Subscription *subscription = from->subscriptions[i];

        all[i] = (struct cairn_subscription){
            .name = convert_string(conversion, subscription->name),
            .user = convert_string(conversion, subscription->user),
            .position = convert_position(subscription->position),
            .heard_ms = subscription->heard_ms,
            .expired = subscription->expired,
            .lag_txids = subscription->lag_txids,
            .lag_bytes = subscription->lag_bytes,
            .expires_ms = subscription->expires_ms,
            .path = convert_string(conversion, subscription->path),
        };
    }
    return (struct cairn_subscriptions){all, from->n_subscriptions};
}
RESULT_TYPE(subscriptions, Pb__Subscriptions);

static struct cairn_mirrors convert_mirrors(struct conversion *conversion, const Pb__Mirrors *from)
{
    struct cairn_mirror *all = arena_alloc(conversion->arena, from->n_mirrors * sizeof *all);

    for (size_t i = 0; i < from->n_mirrors; i++)
        all[i] = (struct cairn_mirror){
            .path = convert_string(conversion, from->mirrors[i]->path),
            .source_cluster = convert_word(conversion, from->mirrors[i]->source_cluster),
            .source_path = convert_string(conversion, from->mirrors[i]->source_path),
            .position = convert_position(from->mirrors[i]->position),
            .is_partial = from->mirrors[i]->partial_events != 0,
            .heard_ms = from->mirrors[i]->heard_ms,
        };
    return (struct cairn_mirrors){all, from->n_mirrors};
}
RESULT_TYPE(mirrors, Pb__Mirrors);

const char *cairn_event_kind_name(enum cairn_event_kind kind)
{
    static const char *const names[] = {NULL,      "create", "delete",     "rename",
                                        "update",  "close",  "undelete",   "snapshot",
                                        "listing", "listed", "listing_end"};

    return (size_t)kind < COUNT_OF(names) ? names[kind] : NULL;
}

const char *cairn_field_name(enum cairn_field field)
{
    static const char *const names[] = {NULL,     "mode",    "owner", "group",  "mtime", "atime",
                                        "length", "content", "acl",   "xattrs", "quota"};

    return (size_t)field < COUNT_OF(names) ? names[field] : NULL;
}
