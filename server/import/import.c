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
    struct loader loader;
    bool loads;
    uint64_t digest;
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

static int load_row(void *context, unsigned table, struct bytes key, struct bytes value,
                    bool is_repeat, struct cairn_error *err)
{
    struct run *run = context;

    if (is_repeat)
        return refuse_repeat(run, table, key, err);
    if (!run->loads)
        return 0;
    struct row row = {key, value, IMPORTED_TXID,
                      row_hash(key_hash(table, key), value, IMPORTED_TXID)};
    run->digest += row.hash;
    return loader_add(&run->loader, table, &row, err);
}

static int convert(struct run *run, const char *scratch_directory, struct cairn_error *err)
{
    struct import_job *job = run->job;
    const struct name_directory *source = &job->source;

    TRY(name_directory_read(&job->source, job->paths, job->path_count, &job->obstacles, err));
    TRY(fsimage_open(&run->image, source->image_path, err));
    TRY(checksum_verify(&run->image.file, err));
    TRY(sorter_open(&run->sorter, scratch_directory, SORTER_RUN_BYTES, err));
    run->conversion =
        (struct conversion){.sink = &run->sorter.sink, .obstacles = &job->obstacles, .step = step};
    TRY(conversion_run(&run->conversion, &run->image, err));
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

/* `store_path` is NULL for a check. */
static int load(struct run *run, const char *store_path, struct cairn_error *err)
{
    run->loads = store_path != NULL && !run->job->obstacles.stop_it;
    if (run->loads)
        TRY(loader_open(&run->loader, store_path, err));
    TRY(sorter_drain(&run->sorter, run, load_row, err));
    if (!run->loads)
        return 0;
    return loader_finish(&run->loader, (struct mark){{.txid = IMPORTED_TXID}, run->digest}, err);
}

static int make_store(struct import_job *job, const char *scratch_directory, const char *store_path,
                      struct cairn_error *err)
{
    struct run run = {.job = job};

    int rc = convert(&run, scratch_directory, err);
    if (rc == 0)
        rc = load(&run, store_path, err);
    loader_close(&run.loader);
    sorter_close(&run.sorter);
    fsimage_close(&run.image);
    return rc;
}

int import_check(struct import_job *job, const char *scratch_directory, struct cairn_error *err)
{
    return make_store(job, scratch_directory, NULL, err);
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

static int found_cluster(struct import_job *job, struct founding *founding, struct cairn_error *err)
{
    TRY(make_store(job, founding->directory, founding->store_path, err));
    if (job->obstacles.stop_it)
        return 0;
    TRY(workbench_open(&founding->bench, founding->store_path, err));
    TRY(add_cluster_rows(job, &founding->bench, err));
    return founding_finish(founding, job->source.highest_txid, &job->founded, err);
}

int import_run(struct import_job *job, const struct config *config, int self,
               struct cairn_error *err)
{
    struct founding founding;

    int rc = founding_begin(&founding, config, self, err);
    if (rc == 0)
        rc = found_cluster(job, &founding, err);
    founding_close(&founding);
    return rc;
}

void import_free(struct import_job *job)
{
    obstacles_free(&job->obstacles);
    name_directory_free(&job->source);
}
