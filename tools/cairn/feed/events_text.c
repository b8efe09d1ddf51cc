/* TXID, TIME, USER, KIND, PATH and any remarks, with tabs between. Names are always escaped, even
 * for a pipe, so that none can forge a column or a line. */
#include <inttypes.h>

#include "tools/cairn/feed/events.h"
#include "tools/cairn/formats/acl_text.h"
#include "tools/cairn/formats/escapes.h"
#include "tools/cairn/formats/inode_json.h"
#include "tools/cairn/formats/timestamp.h"
#include "tools/common/output.h"

static void print_after(const char *label, const char *name)
{
    fputs(label, stdout);
    output_name(name, true);
}

static void print_inode(const struct cairn_inode *inode)
{
    printf("\t%s", inode_type_name(inode->type));
    if (inode->type == CAIRN_SYMLINK)
        print_after(" to ", inode->target);
    else if (inode->length > 0)
        printf(" of %" PRIu64 " bytes", inode->length);
}

static void print_rename(const struct cairn_event *event)
{
    if (event->before == NULL)
        fputs("\tinto view", stdout);
    else if (event->after == NULL)
        fputs("\tout of view", stdout);
    else
        print_after("\tfrom ", event->before->name);
}

static void print_field(enum cairn_field field, const struct cairn_inode *before,
                        const struct cairn_inode *after)
{
    printf("\t%s", cairn_field_name(field));
    if (before == NULL || after == NULL)
        return;
    if (field == CAIRN_FIELD_MODE) {
        printf(" %04o -> %04o", before->mode, after->mode);
    } else if (field == CAIRN_FIELD_LENGTH) {
        printf(" %" PRIu64 " -> %" PRIu64, before->length, after->length);
    } else if (field == CAIRN_FIELD_OWNER) {
        print_after(" ", before->owner);
        print_after(" -> ", after->owner);
    } else if (field == CAIRN_FIELD_GROUP) {
        print_after(" ", before->group);
        print_after(" -> ", after->group);
    }
}

static void print_snapshot(const struct cairn_event *event)
{
    if (*event->old_snapshot == '\0') {
        print_after("\tcreated ", event->snapshot);
    } else if (*event->snapshot == '\0') {
        print_after("\tdeleted ", event->old_snapshot);
    } else {
        print_after("\trenamed ", event->old_snapshot);
        print_after(" -> ", event->snapshot);
    }
}

static void print_limit(bool is_limited, uint64_t limit, const char *unit)
{
    printf("\t%s %s", is_limited ? output_size(limit, false).text : "unlimited", unit);
}

static void print_details(const struct cairn_event *event)
{
    for (size_t i = 0; i < event->acl_count; i++) {
        printf("%c%s", i == 0 ? '\t' : ',', event->acl[i].is_default ? "default:" : "");
        acl_text_print(stdout, &event->acl[i]);
    }
    for (size_t i = 0; i < event->xattr_count; i++) {
        const struct cairn_xattr *xattr = &event->xattrs[i];
        print_after("\t", xattr->name);
        putchar('=');
        escapes_print_value(stdout, bytes_of(xattr->value, xattr->size), ENCODING_FITTING);
    }
    for (size_t i = 0; i < event->removed_xattr_count; i++)
        print_after("\tremoved ", event->removed_xattrs[i]);
    if (event->quota != NULL) {
        print_limit(event->quota->has_names, event->quota->names, "names");
        print_limit(event->quota->has_bytes, event->quota->bytes, "bytes");
    }
}

static void print_event(const struct cairn_event *event)
{
    bool is_change = event->kind < CAIRN_EVENT_LISTING;
    const struct cairn_inode *side = event->after != NULL ? event->after : event->before;

    printf("%" PRIu64 "\t%s", event->txid,
           is_change ? timestamp_format(event->time_ms, true).text : "-");
    print_after("\t", is_change ? event->user : "-");
    printf("\t%s", cairn_event_kind_name(event->kind));
    print_after("\t", event->path);
    if (event->kind == CAIRN_EVENT_RENAME)
        print_rename(event);
    else if (event->kind == CAIRN_EVENT_SNAPSHOT)
        print_snapshot(event);
    else if (side != NULL && event->kind != CAIRN_EVENT_UPDATE && event->kind != CAIRN_EVENT_CLOSE)
        print_inode(side);
    for (unsigned field = 1; event->fields >> field != 0; field++)
        if ((event->fields & CAIRN_BIT(field)) != 0)
            print_field(field, event->before, event->after);
    print_details(event);
    putchar('\n');
}

void events_print(const struct cairn_changes *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        print_event(&batch->events[i]);
    if (batch->position.owed_txid == 0)
        printf("%" PRIu64 "\t-\t-\tposition\t%s\n", batch->position.txid, batch->cluster_id);
}
