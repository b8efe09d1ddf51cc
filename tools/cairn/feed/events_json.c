#include "tools/cairn/feed/events.h"
#include "tools/cairn/formats/acl_text.h"
#include "tools/cairn/formats/escapes.h"
#include "tools/cairn/formats/inode_json.h"
#include "tools/cairn/formats/json_text.h"
#include "tools/common/output.h"

static void put_side(struct buffer *out, const char *key, const struct cairn_event *event,
                     const struct cairn_inode *side)
{
    if (side == NULL)
        return;
    json_text_key(out, key);
    inode_json(out, side->name, side, event->kind == CAIRN_EVENT_LISTED);
}

static void put_fields(struct buffer *out, unsigned fields)
{
    json_text_key(out, "fields");
    buffer_append_string(out, "[");
    for (unsigned field = 1; fields >> field != 0; field++) {
        if ((fields & CAIRN_BIT(field)) == 0)
            continue;
        if (fields % CAIRN_BIT(field) != 0)
            buffer_append_string(out, ",");
        json_text_string(out, bytes_of_string(cairn_field_name(field)));
    }
    buffer_append_string(out, "]");
}

static void put_flag(struct buffer *out, const char *key, bool is_set)
{
    if (is_set)
        json_text_put_bool(out, key, true);
}

static json_t *acl_json(const struct cairn_event *event)
{
    json_t *entries = json_array();

    for (size_t i = 0; i < event->acl_count; i++)
        json_array_append_new(entries, acl_entry_json(&event->acl[i]));
    return entries;
}

static json_t *xattrs_json(const struct cairn_event *event)
{
    json_t *xattrs = json_array();

    for (size_t i = 0; i < event->xattr_count; i++) {
        const struct cairn_xattr *xattr = &event->xattrs[i];
        json_t *object = json_pack("{ss}", "name", xattr->name);
        json_array_append_new(xattrs,
                              escapes_with_value(object, bytes_of(xattr->value, xattr->size)));
    }
    return xattrs;
}

static json_t *removed_xattrs_json(const struct cairn_event *event)
{
    json_t *names = json_array();

    for (size_t i = 0; i < event->removed_xattr_count; i++)
        json_array_append_new(names, json_string(event->removed_xattrs[i]));
    return names;
}

static json_t *quota_json(const struct cairn_quota *quota)
{
    return json_pack("{so? so?}", "names_limit",
                     quota->has_names ? output_count(quota->names) : NULL, "bytes_limit",
                     quota->has_bytes ? output_count(quota->bytes) : NULL);
}

/* Few events have any, so these can afford jansson's trees. */
static void put_details(struct buffer *out, const struct cairn_event *event)
{
    if (event->acl_count > 0)
        json_text_put_value(out, "acl", acl_json(event));
    if (event->xattr_count > 0)
        json_text_put_value(out, "xattrs", xattrs_json(event));
    if (event->removed_xattr_count > 0)
        json_text_put_value(out, "removed_xattrs", removed_xattrs_json(event));
    if (event->quota != NULL)
        json_text_put_value(out, "quota", quota_json(event->quota));
}

static void add_event(struct buffer *out, const struct cairn_event *event)
{
    buffer_append_string(out, "{");
    json_text_put_string(out, "kind", cairn_event_kind_name(event->kind));
    json_text_put_number(out, "txid", event->txid);
    json_text_put_string(out, "path", event->path);
    if (event->kind < CAIRN_EVENT_LISTING) {
        json_text_put_number(out, "time_ms", event->time_ms);
        json_text_put_string(out, "user", event->user);
    }
    json_text_put_string(out, "origin", event->origin);
    put_side(out, "before", event, event->before);
    put_side(out, "after", event, event->after);
    if (event->kind == CAIRN_EVENT_UPDATE || event->kind == CAIRN_EVENT_CLOSE)
        put_fields(out, event->fields);
    if (*event->old_snapshot != '\0')
        json_text_put_string(out, "old_snapshot", event->old_snapshot);
    if (*event->snapshot != '\0')
        json_text_put_string(out, "snapshot", event->snapshot);
    put_flag(out, "before_is_unlisted", event->before_is_unlisted);
    put_flag(out, "after_is_unlisted", event->after_is_unlisted);
    put_flag(out, "keeps_mtime", event->keeps_mtime);
    put_details(out, event);
    buffer_append_string(out, "}\n");
}

void events_json(struct buffer *out, const struct cairn_changes *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        add_event(out, &batch->events[i]);
    if (batch->position.owed_txid != 0)
        return;
    buffer_append_string(out, "{");
    json_text_put_string(out, "kind", "position");
    json_text_put_number(out, "txid", batch->position.txid);
    json_text_put_string(out, "cluster_id", batch->cluster_id);
    buffer_append_string(out, "}\n");
}
