/* Puts any number of rows in order, in little memory. Each table's rows are sorted a bufferful at a
 * time into runs in a file that has no name, and the runs are merged as they are read back. */
#ifndef SERVER_IMPORT_SORTER_H
#define SERVER_IMPORT_SORTER_H

#include "server/backup/aside.h"
#include "server/import/window.h"
#include "server/namespace/history.h"

struct sorter_table {
    struct buffer rows; /* Each a key and a value, behind their sizes. */
    size_t count;
    struct window *runs;
    size_t run_count, run_capacity;
};

/* It must not move. All zeros is a closed one. */
struct sorter {
    struct row_sink sink;
    size_t run_bytes;
    struct file file;
    struct cairn_error failure; /* The sink's first. Rows after it are lost. */
    struct sorter_table tables[TABLE_COUNT];

    /* One run is sorted and written while the next is gathered. */
    struct aside aside;
    struct buffer rows, items, output;
    size_t count;
    uint64_t offset;
};

#define SORTER_RUN_BYTES (8 * MIB)

/* Its file is in `directory`. Call sorter_close whatever happens. */
int sorter_open(struct sorter *sorter, const char *directory, size_t run_bytes,
                struct cairn_error *err);
void sorter_close(struct sorter *sorter);

/* Returns the sink's failure, if it has had one. */
int sorter_check(const struct sorter *sorter, struct cairn_error *err);

/* The key and the value last for the call. `is_repeat` says that the row before had the same key.
 */
typedef int sorted_row_fn(void *context, unsigned table, struct bytes key, struct bytes value,
                          bool is_repeat, struct cairn_error *err);

/* Visits all rows, by table and key. Once only. */
int sorter_drain(struct sorter *sorter, void *context, sorted_row_fn *visit,
                 struct cairn_error *err);

#endif
