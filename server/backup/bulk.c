#include "server/backup/bulk.h"

#include "base/clock.h"
#include "server/backup/aside.h"
#include "server/store/loader.h"

#define BATCH_BYTES (16 * MIB)

/* The caller's thread writes the image, while another loads the batch before. */
struct loading {
    struct image_writer writer;
    struct buffer gathered;

    struct aside aside;
    struct loader loader;
    struct buffer batch;
    bool is_last;
    struct mark mark;
};

static int load_batch(void *context, struct cairn_error *err)
{
    struct loading *loading = context;

    for (struct reader reader = reader_of(buffer_bytes(&loading->batch)); reader.rest.size > 0;) {
        unsigned table = (unsigned)take_varint(&reader);
        struct row row;

        row.key = take_sized(&reader);
        row.value = take_sized(&reader);
        row.txid = take_varint(&reader);
        row.hash = take_u64(&reader);
        TRY(loader_add(&loading->loader, table, &row, err));
    }
    return loading->is_last ? loader_finish(&loading->loader, loading->mark, err) : 0;
}

static int hand_over(struct loading *loading, bool is_last, struct cairn_error *err)
{
    TRY(aside_await(&loading->aside, err));
    struct buffer used = loading->batch;

    loading->batch = loading->gathered;
    loading->gathered = used;
    loading->gathered.size = 0;
    loading->is_last = is_last;
    loading->mark = loading->writer.header.mark;
    aside_start(&loading->aside, loading, load_batch);
    return 0;
}

static int add_row(void *context, unsigned table, const struct row *row, struct cairn_error *err)
{
    struct loading *loading = context;
    uint8_t *to =
        buffer_reserve(&loading->gathered, 5 * VARINT_MAX_SIZE + row->key.size + row->value.size);

    to = put_sized(put_sized(put_varint(to, table), row->key), row->value);
    buffer_end_at(&loading->gathered, put_u64(put_varint(to, row->txid), row->hash));
    loading->writer.header.mark.digest += row->hash;
    if (loading->gathered.size >= BATCH_BYTES)
        TRY(hand_over(loading, false, err));
    return image_writer_add(&loading->writer, table, row, err);
}

static int load(struct loading *loading, struct workbench *bench, struct bulk_rows *bulk,
                struct cairn_error *err)
{
    struct image_header header;

    loading->writer.is_hasty = true;
    TRY(workbench_visit_rows(bench, loading, add_row, err));
    TRY(bulk->visit_all(bulk, loading, add_row, err));
    TRY(hand_over(loading, true, err));
    TRY(image_writer_finish(&loading->writer, err));
    TRY(image_verify(loading->writer.file.path, &header, err));
    return aside_await(&loading->aside, err);
}

int bulk_load(struct workbench *bench, struct bulk_rows *bulk, const char *store_path,
              const char *image_path, const uuid_t cluster_id, struct cairn_error *err)
{
    struct image_header header = {.mark.position = store_applied(bench->store).position,
                                  .time_ms = clock_wall_ms()};
    struct loading loading = {0};
    struct cairn_error later;

    uuid_copy(header.cluster_id, cluster_id);
    int rc = image_writer_open(&loading.writer, image_path, &header, err);
    if (rc == 0)
        rc = loader_open(&loading.loader, store_path, err);
    if (rc == 0)
        rc = load(&loading, bench, bulk, err);
    (void)aside_await(&loading.aside, &later);
    loader_close(&loading.loader);
    image_writer_close(&loading.writer);
    buffer_free(&loading.gathered);
    buffer_free(&loading.batch);
    return rc;
}
