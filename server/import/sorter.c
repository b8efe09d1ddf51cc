#include "server/import/sorter.h"

#include <fcntl.h>
#include <stdlib.h>

#define READ_BYTES (16 * KIB)
#define WRITE_BYTES (256 * KIB)
#define DIGIT_MASK ((uint64_t)0x7ff)

/* A row, wherever it lies. */
struct item {
    uint64_t prefix; /* Its key's first bytes, which decide most comparisons. */
    const uint8_t *start;
};

/* A row starts with these, and goes on with its key and its value. */
struct sizes {
    uint16_t key;
    uint32_t value;
} __attribute__((packed));

static struct sizes sizes_at(const uint8_t *start)
{
    struct sizes sizes;

    memcpy(&sizes, start, sizeof sizes);
    return sizes;
}

static size_t row_size_at(const uint8_t *start)
{
    struct sizes sizes = sizes_at(start);

    return sizeof sizes + sizes.key + sizes.value;
}

static struct bytes key_at(const uint8_t *start)
{
    return bytes_of(start + sizeof(struct sizes), sizes_at(start).key);
}

static struct item item_at(const uint8_t *start)
{
    struct bytes key = key_at(start);
    uint64_t prefix = 0;

    for (size_t i = 0; i < MIN(key.size, sizeof prefix); i++)
        prefix |= (uint64_t)key.data[i] << (56 - 8 * i);
    return (struct item){prefix, start};
}

static inline bool is_before(struct item a, struct item b)
{
    return a.prefix != b.prefix ? a.prefix < b.prefix
                                : bytes_compare(key_at(a.start), key_at(b.start)) < 0;
}

/* Making runs */

/* Merges the first `half` with the rest, unless they are in order, as most rows come. */
static void merge_halves(struct item *items, size_t half, size_t count, struct item *spare)
{
    if (!is_before(items[half], items[half - 1]))
        return;
    memcpy(spare, items, half * sizeof *items);
    for (size_t left = 0, right = half, to = 0; left < half;)
        items[to++] =
            right < count && is_before(items[right], spare[left]) ? items[right++] : spare[left++];
}

static void merge_sort(struct item *items, size_t count, struct item *spare)
{
    for (size_t half = 1; half < count; half *= 2)
        for (size_t start = 0; start + half < count; start += 2 * half)
            merge_halves(items + start, half, MIN(2 * half, count - start), spare);
}

/* Copies them in the order of the digit that starts at bit `shift` of their prefixes. */
static void distribute(const struct item *items, size_t count, int shift, struct item *to)
{
    uint32_t starts[DIGIT_MASK + 2] = {0};

    for (size_t i = 0; i < count; i++)
        starts[(items[i].prefix >> shift & DIGIT_MASK) + 1]++;
    for (size_t digit = 0; digit < DIGIT_MASK; digit++)
        starts[digit + 1] += starts[digit];
    for (size_t i = 0; i < count; i++)
        to[starts[items[i].prefix >> shift & DIGIT_MASK]++] = items[i];
}

/* A radix sort of the bits in which prefixes differ, and then a merge sort of each tie: qsort would
 * take as long as all the rest of an import. Returns `items` or `spare`. */
static struct item *sort_items(struct item *items, size_t count, struct item *spare)
{
    uint64_t differing = 0;

    for (size_t i = 0; i < count; i++)
        differing |= items[i].prefix ^ items[0].prefix;
    while (differing != 0) {
        struct item *sorted = spare;
        int shift = __builtin_ctzll(differing);

        distribute(items, count, shift, sorted);
        differing &= ~(DIGIT_MASK << shift);
        spare = items;
        items = sorted;
    }
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && items[end].prefix == items[start].prefix)
            end++;
        merge_sort(items + start, end - start, spare);
    }
    return items;
}

static int write_output(struct sorter *sorter, struct cairn_error *err)
{
    TRY(file_write(&sorter->file, sorter->offset, buffer_bytes(&sorter->output), err));
    sorter->offset += sorter->output.size;
    sorter->output.size = 0;
    return 0;
}

/* On a thread aside. */
static int write_run(void *context, struct cairn_error *err)
{
    struct sorter *sorter = context;
    size_t count = sorter->count;
    struct item *items = (struct item *)buffer_reserve(&sorter->items, 2 * count * sizeof *items);
    const uint8_t *next = sorter->rows.data;

    for (size_t i = 0; i < count; i++, next += row_size_at(next))
        items[i] = item_at(next);
    items = sort_items(items, count, items + count);
    for (size_t i = 0; i < count; i++) {
        buffer_append(&sorter->output, bytes_of(items[i].start, row_size_at(items[i].start)));
        if (sorter->output.size >= WRITE_BYTES)
            TRY(write_output(sorter, err));
    }
    return write_output(sorter, err);
}

static int start_run(struct sorter *sorter, struct sorter_table *table, struct cairn_error *err)
{
    TRY(aside_await(&sorter->aside, err));
    struct buffer used = sorter->rows;

    table->runs =
        must_grow(table->runs, table->run_count, &table->run_capacity, sizeof *table->runs);
    table->runs[table->run_count++] = (struct window){.file = &sorter->file,
                                                      .offset = sorter->offset,
                                                      .end = sorter->offset + table->rows.size,
                                                      .step_bytes = READ_BYTES};
    sorter->rows = table->rows;
    sorter->count = table->count;
    table->rows = used;
    table->rows.size = table->count = 0;
    aside_start(&sorter->aside, sorter, write_run);
    return 0;
}

static void take_row(struct row_sink *sink, unsigned number, struct bytes key, struct bytes value)
{
    struct sorter *sorter = CONTAINER_OF(sink, struct sorter, sink);
    struct sorter_table *table = &sorter->tables[number];
    struct sizes sizes = {(uint16_t)key.size, (uint32_t)value.size};

    CHECK(key.size <= KEY_MAX_SIZE && value.size <= VALUE_MAX_SIZE);
    if (sorter->failure.code != CAIRN_OK)
        return;
    uint8_t *to = buffer_reserve(&table->rows, sizeof sizes + key.size + value.size);
    to = bytes_copy(to, bytes_of(&sizes, sizeof sizes));
    buffer_end_at(&table->rows, bytes_copy(bytes_copy(to, key), value));
    table->count++;
    if (table->rows.size >= sorter->run_bytes)
        (void)start_run(sorter, table, &sorter->failure);
}

int sorter_open(struct sorter *sorter, const char *directory, size_t run_bytes,
                struct cairn_error *err)
{
    char *path = must_format("%s/cairn-import-XXXXXX", directory);
    int fd = mkostemp(path, O_CLOEXEC);

    *sorter = (struct sorter){.sink = {take_row}, .run_bytes = run_bytes};
    if (fd < 0) {
        int rc = error_from_errno(err, "cannot make a file in %s", directory);
        free(path);
        return rc;
    }
    sorter->file = (struct file){path, fd};
    path_discard(path);
    return 0;
}

int sorter_check(const struct sorter *sorter, struct cairn_error *err)
{
    if (sorter->failure.code != CAIRN_OK)
        *err = sorter->failure;
    return (int)sorter->failure.code;
}

/* Merging them */

struct head {
    struct item item;
    struct window *run;
};

/* A heap of the runs' first rows, the lowest on top. */
struct merge {
    struct head *heads;
    size_t count;
};

static void sink_head(struct merge *merge, size_t at)
{
    struct head *heads = merge->heads;
    struct head head = heads[at];

    for (size_t child; (child = 2 * at + 1) < merge->count; at = child) {
        child += child + 1 < merge->count && is_before(heads[child + 1].item, heads[child].item);
        if (!is_before(heads[child].item, head.item))
            break;
        heads[at] = heads[child];
    }
    heads[at] = head;
}

static int read_head(struct head *head, struct cairn_error *err)
{
    struct window *run = head->run;

    TRY(window_fill(run, sizeof(struct sizes), err));
    if (run->rest.size >= sizeof(struct sizes))
        TRY(window_fill(run, row_size_at(run->rest.data), err));
    if (run->rest.size < sizeof(struct sizes) || run->rest.size < row_size_at(run->rest.data) ||
        key_at(run->rest.data).size > KEY_MAX_SIZE) {
        (void)error_set(err, CAIRN_IO, "%s does not hold what was written to it", run->file->path);
        return CAIRN_IO;
    }
    head->item = item_at(run->rest.data);
    run->rest = bytes_after(run->rest, row_size_at(run->rest.data));
    return 0;
}

static int merge_runs(struct merge *merge, unsigned table, void *context, sorted_row_fn *visit,
                      struct cairn_error *err)
{
    struct head *top = merge->heads;
    struct key last;
    size_t last_size = 0;

    for (size_t i = merge->count; i-- > 0;) {
        TRY(read_head(&merge->heads[i], err));
        sink_head(merge, i);
    }
    while (merge->count > 0) {
        struct bytes key = key_at(top->item.start);
        struct bytes value = bytes_of(key.data + key.size, sizes_at(top->item.start).value);

        TRY(visit(context, table, key, value, bytes_equal(key, bytes_of(last.data, last_size)),
                  err));
        bytes_copy(last.data, key);
        last_size = key.size;
        if (top->run->rest.size > 0 || top->run->offset < top->run->end)
            TRY(read_head(top, err));
        else
            *top = merge->heads[--merge->count];
        sink_head(merge, 0);
    }
    return 0;
}

static void free_table(struct sorter_table *table)
{
    for (size_t i = 0; i < table->run_count; i++)
        window_free(&table->runs[i]);
    free(table->runs);
    buffer_free(&table->rows);
    *table = (struct sorter_table){0};
}

int sorter_drain(struct sorter *sorter, void *context, sorted_row_fn *visit,
                 struct cairn_error *err)
{
    TRY(sorter_check(sorter, err));
    for (unsigned number = 0; number < TABLE_COUNT; number++) {
        struct sorter_table *table = &sorter->tables[number];

        if (table->count > 0)
            TRY(start_run(sorter, table, err));
        TRY(aside_await(&sorter->aside, err));
        if (table->run_count == 0)
            continue;
        struct merge merge = {must_calloc(table->run_count, sizeof *merge.heads), table->run_count};
        for (size_t i = 0; i < merge.count; i++)
            merge.heads[i].run = &table->runs[i];
        int rc = merge_runs(&merge, number, context, visit, err);
        free(merge.heads);
        free_table(table);
        TRY(rc);
    }
    return 0;
}

void sorter_close(struct sorter *sorter)
{
    (void)aside_await(&sorter->aside, &sorter->failure);
    buffer_free(&sorter->rows);
    for (unsigned number = 0; number < TABLE_COUNT; number++)
        free_table(&sorter->tables[number]);
    buffer_free(&sorter->items);
    buffer_free(&sorter->output);
    file_close(&sorter->file);
}
