#include "server/import/import.h"

#include <inttypes.h>

#include "base/text.h"
#include "server/import/checksum.h"
#include "server/import/sorter.h"
#include "server/namespace/tables.h"
#include "server/store/loader.h"

struct run {
    struct import_job *job;
    struct fsimage image;
    struct sorter sorter;
    struct conversion conversion;

    struct bulk_rows bulk;
    sweep_fn *visit; /* NULL for a check. */
    void *visit_context;
};

static int step(struct conversion *conversion, uint64_t done, uint64_t total,
                struct cairn_error *err)
{
    struct run *run = CONTAINER_OF(conversion, struct run, conversion);

    if (run->job->show_progress != NULL)
        run->job->show_progress(run->job->context, done, total);
    return sorter_check(&run->sorter, err);
}

static int refuse_repeat(const struct run *run, unsigned table, struct bytes key,
                         struct cairn_error *err)
{
    struct reader reader = reader_of(key);
    uint64_t id = take_id(&reader);
    struct key space;

    if (table == TABLE_BLOCKS)
        return fsimage_damaged(&run->image, err, "it lists the block %" PRIu64 " twice", id);
    return fsimage_damaged(&run->image, err, "its inode %" PRIu64 " has two %s named %s", id,
                           table == TABLE_XATTRS ? "attributes" : "entries",
                           QUOTED(entry_key_name(key, space.data)));
}

static int pass_row(void *context, unsigned table, struct bytes key, struct bytes value,
                    bool is_repeat, struct cairn_error *err)
{
    struct run *run = context;

    if (is_repeat)
        return refuse_repeat(run, table, key, err);
    if (run->visit == NULL)
        return 0;
    struct row row = {key, value, IMPORTED_TXID,
                      row_hash(key_hash(table, key), value, IMPORTED_TXID)};
    return run->visit(run->visit_context, table, &row, err);
}

static int visit_rows(struct bulk_rows *bulk, void *context, sweep_fn *visit,
                      struct cairn_error *err)
{
    struct run *run = CONTAINER_OF(bulk, struct run, bulk);

    run->visit = visit;
    run->visit_context = context;
    int rc = sorter_drain(&run->sorter, run, pass_row, err);
    sorter_close(&run->sorter); /* The store may need its room. */
    return rc;
}

static int verify(void *image, struct cairn_error *err)
{
    return checksum_verify(image, err);
}

/* A wrong checksum explains any other failure. */
static int convert_and_verify(struct run *run, struct cairn_error *err)
{
    struct aside aside = {0};

    aside_start(&aside, &run->image.file, verify);
    int converted = conversion_run(&run->conversion, &run->image, err);
    TRY(aside_await(&aside, err));
    return converted;
}

static int convert(struct run *run, const char *scratch_directory, struct cairn_error *err)
{
    struct import_job *job = run->job;
    const struct name_directory *source = &job->source;

    TRY(name_directory_read(&job->source, job->paths, job->path_count, &job->obstacles, err));
    TRY(fsimage_open(&run->image, source->image_path, err));
    TRY(sorter_open(&run->sorter, scratch_directory, SORTER_RUN_BYTES, err));
    run->conversion =
        (struct conversion){.sink = &run->sorter.sink, .obstacles = &job->obstacles, .step = step};
    TRY(convert_and_verify(run, err));
    job->found = run->conversion;
    if (job->found.txid != source->image_txid)
        return fsimage_damaged(&run->image, err, "it holds txid %" PRIu64 ", unlike its name",
                               job->found.txid);
    if (job->found.namespace_id != (uint64_t)source->version.namespace_id)
        return error_set(err, CAIRN_INVALID_ARGUMENT,
                         "%s is of the namespace %" PRIu64
                         ", and the VERSION beside it of %" PRId64,
                         source->image_path, job->found.namespace_id, source->version.namespace_id);
    return 0;
}

static void close_run(struct run *run)
{
    sorter_close(&run->sorter);
    fsimage_close(&run->image);
}

int import_check(struct import_job *job, const char *scratch_directory, struct cairn_error *err)
{
    struct run run = {.job = job};

    int rc = convert(&run, scratch_directory, err);
    if (rc == 0)
        rc = visit_rows(&run.bulk, NULL, NULL, err);
    close_run(&run);
    return rc;
}

static int add_cluster_rows(const struct import_job *job, struct workbench *bench,
                            struct cairn_error *err)
{
    struct pool pool = version_pool(&job->source.version);
    struct position position = {.txid = store_next_txid(bench->store)};

    bench->namespace.last_inode_id = job->found.last_inode_id;
    bench->namespace.has_made_inodes = true;
    namespace_end_batch(&bench->namespace);
    block_counters_put(bench->store, &job->found.counters);
    pool_put(bench->store, &pool);
    store_mark(bench->store, position);
    return workbench_step(bench, err);
}

static int found_cluster(struct run *run, struct founding *founding, struct cairn_error *err)
{
    struct import_job *job = run->job;

    TRY(convert(run, founding->directory, err));
    if (job->obstacles.stop_it)
        return 0;
    TRY(loader_create_empty(founding->store_path, err));
    TRY(workbench_open(&founding->bench, founding->store_path, err));
    TRY(add_cluster_rows(job, &founding->bench, err));
    founding->bulk = &run->bulk;
    return founding_finish(founding, job->source.highest_txid, &job->founded, err);
}

int import_run(struct import_job *job, const struct config *config, int self,
               struct cairn_error *err)
{
    struct run run = {.job = job, .bulk = {visit_rows}};
    struct founding founding;

    int rc = founding_begin(&founding, config, self, err);
    if (rc == 0)
        rc = found_cluster(&run, &founding, err);
    founding_close(&founding);
    close_run(&run);
    return rc;
}

void import_free(struct import_job *job)
{
    obstacles_free(&job->obstacles);
    name_directory_free(&job->source);
}
