#include "server/namespace/message_table.h"

static void *decode(const struct message_table *table, struct view view, struct bytes value,
                    struct arena *arena)
{
    void *message = message_unpack(table->type, value, arena);

    if (message == NULL)
        view_report_damage(view, table->damage);
    return message;
}

void *message_table_get(const struct message_table *table, struct view view, struct bytes key,
                        struct arena *arena)
{
    struct row row;

    return view_get(view, table->table, key, &row) ? decode(table, view, row.value, arena) : NULL;
}

size_t message_table_get_all(const struct message_table *table, struct view view,
                             struct arena *arena, void **all)
{
    size_t count = 0;
    struct scan scan;

    scan_open(&scan, view, table->table, bytes_of(NULL, 0));
    for (struct row row; count < table->max_rows && scan_next(&scan, &row);) {
        all[count] = decode(table, view, row.value, arena);
        count += all[count] != NULL;
    }
    scan_close(&scan);
    return count;
}

void message_table_set(const struct message_table *table, struct store *store, struct bytes key,
                       const void *message)
{
    struct buffer value = {0};

    if (message == NULL) {
        store_delete(store, table->table, key);
        return;
    }
    message_pack(&value, message);
    store_put(store, table->table, key, buffer_bytes(&value));
    buffer_free(&value);
}
