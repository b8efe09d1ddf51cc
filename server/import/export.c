#include "server/import/export.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/backup/point_in_time.h"
#include "server/checkpoint/restore.h"
#include "server/import/name_directory.h"
#include "server/import/rendering.h"
#include "server/import/small_file.h"

struct paths {
    char *store, *draft, *current;
};

static void note_name(void *is_empty, const char *name)
{
    *(bool *)is_empty &= strcmp(name, "lost+found") == 0;
}

static int make_directory(const char *path, struct cairn_error *err)
{
    bool is_empty = true;

    TRY(path_make_directory(path, err));
    TRY(path_list(path, &is_empty, note_name, err));
    return is_empty ? 0
                    : error_set(err, CAIRN_EXISTS, "%s is not empty; name a new directory", path);
}

static int open_source(struct export_job *job, struct workbench *bench, const char *store_path,
                       struct cairn_error *err)
{
    struct restored restored;
    struct image_reader reader;

    if (job->backup != NULL) {
        TRY(point_in_time_rebuild(job->backup, bench, store_path, &restored, err));
        job->source_time_ms = restored.reached.time_ms;
        return 0;
    }
    int rc = image_reader_open(&reader, job->image_path, err);
    job->source_time_ms = reader.header.time_ms;
    image_reader_close(&reader);
    TRY(rc);
    TRY(restore_whole(job->image_path, store_path, err));
    return workbench_open(bench, store_path, err);
}

static int write_image(struct export_job *job, struct workbench *bench, const char *directory,
                       struct cairn_error *err)
{
    char *path = name_directory_image_path(directory, job->txid);
    struct fsimage_writer writer;

    int rc = fsimage_writer_open(&writer, path, err);
    if (rc == 0)
        rc = rendering_run(job, bench, &writer, err);
    if (rc == 0 && !job->obstacles.stop_it)
        rc = fsimage_writer_finish(&writer, job->layout, NULL, err);
    fsimage_writer_close(&writer);
    free(path);
    return rc;
}

static int fill_directory(struct export_job *job, struct workbench *bench,
                          const struct paths *paths, struct cairn_error *err)
{
    struct pool pool;

    TRY(open_source(job, bench, paths->store, err));
    job->source_txid = store_txid(bench->store);
    job->txid = job->source_txid + FOUNDING_TXID_GAP; /* DataNodes obey the higher one. */
    if (!pool_get(store_tip(bench->store), &pool)) {
        TRY(host_check(&bench->host, err));
        return error_set(err, CAIRN_NOT_FOUND, "at txid %" PRIu64 " there was no namespace yet",
                         job->source_txid);
    }
    TRY(path_make_directory(paths->draft, err));
    TRY(version_write(&pool, job->layout, paths->draft, err));
    TRY(small_file_write(must_format("%s/seen_txid", paths->draft),
                         must_format("%" PRIu64 "\n", job->txid), err));
    TRY(write_image(job, bench, paths->draft, err));
    if (job->obstacles.stop_it)
        return 0;
    char *inside = must_format("%s/VERSION", paths->draft);
    int rc = path_sync_name(inside, err);
    free(inside);
    return rc != 0 ? rc : path_rename(paths->draft, paths->current, err);
}

int export_run(struct export_job *job, struct cairn_error *err)
{
    struct workbench bench;

    TRY(make_directory(job->directory, err));
    struct paths paths = {must_format("%s/rows", job->directory),
                          must_format("%s/current.draft", job->directory),
                          must_format("%s/current", job->directory)};
    workbench_init(&bench);
    int rc = fill_directory(job, &bench, &paths, err);
    workbench_close(&bench);
    path_discard_in(job->directory, "rows");
    path_discard_in(job->directory, "rows-lock");
    path_discard_in(job->directory, "current.draft");
    free(paths.store);
    free(paths.draft);
    free(paths.current);
    return rc;
}
