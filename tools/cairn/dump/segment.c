/* A segment, as a row for each change. */
#include <ctype.h>
#include <uuid/uuid.h>

#include "server/editlog/remains.h"
#include "server/json/message_json.h"
#include "server/namespace/blocks.h"
#include "server/namespace/edit_reader.h"
#include "tools/cairn/dump/dump.h"
#include "tools/common/output.h"

enum column {
    TXID,
    TIME,
    USER,
    CHANGE,
    PATH,
    OLD_PATH,
    INODE,
    DETAILS = INODE + INODE_COLUMN_COUNT,
    ORIGIN,
    COLUMNS,
};

static const char *const names[COLUMNS] = {
    "txid",     "time_ms",          "user",    "change", "path",
    "old_path", INODE_COLUMN_NAMES, "details", "origin"};

struct segment_dump {
    struct records *records;
    struct arena batch_arena, change_arena;
    struct buffer text;
};

static const char *name_entry_change(const Edit__Batch *batch, const Edit__Change *change)
{
    if (change->before == NULL)
        return change->revives ? "undelete" : "create";
    if (change->after == NULL)
        return "delete";
    return edit_is_rename(batch, change) ? "rename" : "update";
}

static void add_change(struct segment_dump *dump, const Edit__Batch *batch,
                       const Edit__Change *change)
{
    const char *name =
        change->kind == EDIT__KIND__ENTRY
            ? name_entry_change(batch, change)
            : protobuf_c_enum_descriptor_get_value(&edit__kind__descriptor, change->kind)->name;

    for (dump->text.size = 0; *name != '\0'; name++)
        buffer_append_byte(&dump->text, (uint8_t)tolower(*name));
    records_add_text(dump->records, CHANGE, buffer_bytes(&dump->text));
}

static void add_path(struct segment_dump *dump, size_t column, const Edit__Batch *batch,
                     const Edit__Entry *entry)
{
    struct bytes path = edit_entry_path(batch, entry, &dump->change_arena);

    records_add_text(dump->records, column, path.size > 0 ? path : bytes_of_string("/"));
}

static void add_inode(struct records *records, const Edit__Batch *batch, const Edit__Entry *entry,
                      uint64_t time_ms)
{
    struct inode inode = edit_entry_inode(entry, time_ms);
    struct access access = edit_access(batch, entry->access);

    dump_inode(records, INODE, &inode, &access);
}

static json_t *limit_json(uint64_t limit)
{
    return limit != 0 ? output_count(limit - 1) : json_null();
}

static json_t *xattrs_json(const Edit__Change *change)
{
    json_t *list = json_array();

    for (size_t i = 0; i < change->n_xattrs; i++) {
        struct xattr xattr = {from_pb(change->xattrs[i]->name), from_pb(change->xattrs[i]->value)};
        json_array_append_new(
            list, change->xattrs[i]->removed
                      ? json_pack("{so sb}", "name", text_json(xattr.name), "removed", true)
                      : dump_xattr(xattr));
    }
    return json_pack("{so}", "xattrs", list);
}

static json_t *string_if_any(ProtobufCBinaryData text)
{
    return text.len > 0 ? text_json(from_pb(text)) : NULL;
}

/* HDFS shows ids as signed. */
static json_t *block_json(const Edit__Change *change)
{
    static const char *const states[] = {[BLOCK_COMPLETE] = "complete",
                                         [BLOCK_COMMITTED] = "committed",
                                         [BLOCK_WRITING] = "writing",
                                         [BLOCK_RECOVERING] = "recovering"};
    const Edit__Block *block = change->block;
    json_t *details =
        json_pack("{sI so}", "block", (json_int_t)block->id, "stamp", output_count(block->stamp));

    if (change->kind == EDIT__KIND__SET_BLOCK)
        json_object_update_new(
            details, json_pack("{so ss so}", "length", output_count(block->length), "state",
                               states[block->state], "id", output_count(block->file_id)));
    return details;
}

/* NULL if it has none. */
static json_t *details_json(const Edit__Change *change)
{
    if (change->n_xattrs > 0)
        return xattrs_json(change);
    if (change->trash != NULL)
        return json_pack("{so}", "keep_ms", output_count(change->trash->keep_ms));
    if (change->settings != NULL)
        return json_pack("{so so sb}", "names_limit", limit_json(change->settings->max_names),
                         "bytes_limit", limit_json(change->settings->max_bytes), "allows_snapshots",
                         change->settings->allows_snapshots);
    if (change->snapshot != NULL)
        return json_pack("{so* so*}", "name", string_if_any(change->snapshot->name), "new_name",
                         string_if_any(change->snapshot->new_name));
    if (change->lease != NULL)
        return json_pack("{so so*}", "id", output_count(change->lease->inode_id), "holder",
                         string_if_any(change->lease->holder));
    if (change->kind == EDIT__KIND__SET_BLOCK || change->kind == EDIT__KIND__ISSUE_STAMP)
        return block_json(change);
    if (change->kind == EDIT__KIND__SET_POOL)
        return json_pack("{so* so*}", "pool", string_if_any(change->pool->id), "cluster",
                         string_if_any(change->pool->cluster_id));
    if (change->subscription != NULL)
        return json_pack("{so* so}", "name", string_if_any(change->subscription->name), "txid",
                         output_count(change->subscription->txid));
    if (change->departure != NULL)
        return json_pack("{so* so* sb}", "datanode", string_if_any(change->departure->id), "host",
                         string_if_any(change->departure->host), "is_complete",
                         change->departure->is_complete);
    if (change->kind == EDIT__KIND__SET_AGREEMENT)
        return json_pack("{sb}", "is_agreed", change->agreed_cluster.len > 0);
    if (change->mirror != NULL)
        return json_pack("{so* so}", "path", string_if_any(change->mirror->path), "txid",
                         output_count(change->mirror->txid));
    return NULL;
}

static void add_origin(struct records *records, const uuid_t origin)
{
    char text[UUID_STR_LEN];

    uuid_unparse_lower(origin, text);
    records_add_text(records, ORIGIN, bytes_of_string(text));
}

static int print_change(struct segment_dump *dump, uint64_t txid, const Edit__Batch *batch,
                        const Edit__Change *change, struct cairn_error *err)
{
    struct records *records = dump->records;
    const Edit__Entry *entry = change->after != NULL ? change->after : change->before;
    uint64_t time_ms = edit_time_ms(batch, change);
    json_t *details = details_json(change);

    records_add_number(records, TXID, txid);
    records_add_number(records, TIME, time_ms);
    records_add_text(records, USER, from_pb(batch->users[change->user]));
    add_change(dump, batch, change);
    if (entry != NULL) {
        add_path(dump, PATH, batch, entry);
        if (edit_is_rename(batch, change))
            add_path(dump, OLD_PATH, batch, change->before);
        add_inode(records, batch, entry, time_ms);
    }
    if (details != NULL)
        records_add_json(records, DETAILS, details);
    if (change->origin.len > 0)
        add_origin(records, change->origin.data);
    return dump_end_row(records, err);
}

static int print_edits(struct segment_dump *dump, const struct batch *batch,
                       struct cairn_error *err)
{
    uint64_t txid = batch->previous.txid;
    struct edit_reader reader;
    const Edit__Change *change;

    arena_reset(&dump->batch_arena);
    TRY(edit_reader_open(&reader, batch->payload, &dump->batch_arena, err));
    for (;;) {
        TRY(edit_reader_next(&reader, &change, err));
        if (change == NULL)
            return 0;
        txid += !change->continues;
        arena_reset(&dump->change_arena);
        TRY(print_change(dump, txid, reader.shared, change, err));
    }
}

static int print_batch(void *context, const struct batch *batch, struct cairn_error *err)
{
    struct segment_dump *dump = context;
    const char *name = batch->kind == BATCH_EPOCH ? "epoch" : "members";

    if (batch->kind == BATCH_EDITS)
        return print_edits(dump, batch, err);
    records_add_number(dump->records, TXID, batch->position.txid);
    records_add_text(dump->records, CHANGE,
                     bytes_of_string(batch->kind <= BATCH_MEMBERS ? name : "unknown"));
    return dump_end_row(dump->records, err);
}

int dump_segment(const char *path, struct records *records, struct cairn_error *err)
{
    struct segment_dump dump = {.records = records};

    records_begin(records, names, COLUMNS);
    int rc = remains_visit(path, &dump, print_batch, err);
    buffer_free(&dump.text);
    arena_free(&dump.batch_arena);
    arena_free(&dump.change_arena);
    return rc;
}
