#include "server/backup/salvage.h"

#include <stdio.h>
#include <stdlib.h>

#include "server/backup/edit_times.h"
#include "server/checkpoint/restore.h"
#include "server/io/lock.h"
#include "server/node/storage.h"
#include "server/node/verdict.h"
#include "server/store/copy.h"

struct found_image {
    char *path;
    struct image_header header;
};

struct salvage {
    const char *source;
    char *log_path, *images_path;
    struct remains_work work;
    struct salvaged *result;

    struct file lock;
    uuid_t cluster_id; /* All zeros if the identity is lost. */
    struct remains log;
    struct found_image *images; /* Newest first. */
    size_t image_count, image_capacity;

    struct founding founding;
    struct position reach; /* Of the log, from the best base so far. */
    struct buffer last_edits;
};

/* Damage only narrows the choice. Any other failure could hide the best state, so it is final. */
static int tolerate(const struct salvage *salvage, int rc, const struct cairn_error *err)
{
    if (rc != CAIRN_DAMAGED)
        return rc;
    salvage->work.note_damage(salvage->work.context, err);
    return 0;
}

static void note_txid(struct salvage *salvage, uint64_t txid)
{
    salvage->result->highest_txid = MAX(salvage->result->highest_txid, txid);
}

/* Taking stock */

static int read_records(struct salvage *salvage, struct cairn_error *err)
{
    char *identity = must_format("%s/" IDENTITY_FILE, salvage->source);
    char *watermark = must_format("%s/" WATERMARK_FILE, salvage->source);
    uint64_t txid = 0;

    /* A node that has diverged has sound files, and only its verdict tells. */
    (void)tolerate(salvage, verdict_check(salvage->source, VERDICT_NODE_DAMAGED, err), err);
    (void)tolerate(salvage, verdict_check(salvage->source, "report", err), err);
    int rc = tolerate(salvage, identity_peek_cluster_id(identity, salvage->cluster_id, err), err);
    if (rc == 0)
        rc = tolerate(salvage, watermark_peek(watermark, &txid, err), err);
    note_txid(salvage, txid);
    free(watermark);
    free(identity);
    return rc;
}

static void add_if_image(void *context, const char *name)
{
    struct salvage *salvage = context;

    if (images_txid_of(name) == 0)
        return;
    salvage->images = must_grow(salvage->images, salvage->image_count, &salvage->image_capacity,
                                sizeof *salvage->images);
    salvage->images[salvage->image_count++] =
        (struct found_image){.path = must_format("%s/%s", salvage->images_path, name)};
}

/* Leaves the header all zeros if the image is of no use. */
static int read_header(const struct salvage *salvage, struct found_image *image,
                       struct cairn_error *err)
{
    struct image_reader reader;

    int rc = image_reader_open(&reader, image->path, err);
    if (rc == 0 && !uuid_is_null(salvage->cluster_id) &&
        uuid_compare(reader.header.cluster_id, salvage->cluster_id) != 0)
        rc = error_set(err, CAIRN_DAMAGED, "%s is of another cluster", image->path);
    if (rc == 0)
        image->header = reader.header;
    image_reader_close(&reader);
    return rc;
}

static int compare_names_falling(const void *a, const void *b)
{
    return strcmp(((const struct found_image *)b)->path, ((const struct found_image *)a)->path);
}

static int find_images(struct salvage *salvage, struct cairn_error *err)
{
    if (path_exists(salvage->images_path))
        TRY(path_list(salvage->images_path, salvage, add_if_image, err));
    if (salvage->image_count > 0)
        qsort(salvage->images, salvage->image_count, sizeof *salvage->images,
              compare_names_falling);
    for (size_t i = 0; i < salvage->image_count; i++) {
        TRY(tolerate(salvage, read_header(salvage, &salvage->images[i], err), err));
        note_txid(salvage, salvage->images[i].header.mark.position.txid);
    }
    return 0;
}

/* Choosing the base that the log takes furthest */

static void choose(struct salvage *salvage, const char *path, uint64_t txid, struct position reach)
{
    (void)snprintf(salvage->result->base_path, sizeof salvage->result->base_path, "%s", path);
    salvage->result->base_txid = txid;
    salvage->reach = reach;
}

static int try_store(struct salvage *salvage, const char *path, struct cairn_error *err)
{
    struct mark mark;

    if (!path_exists(path))
        return error_set(err, CAIRN_DAMAGED, "%s is missing", path);
    int rc = store_copy(path, salvage->founding.store_path, &mark, err);
    struct position reach = mark.position;
    note_txid(salvage, reach.txid);
    TRY(rc);
    TRY(remains_follow(&salvage->log, &reach, NULL, NULL, err));
    choose(salvage, path, mark.position.txid, reach);
    return 0;
}

/* An image with no path is the empty one, which the first batch of all goes on from. */
static int try_image(struct salvage *salvage, const struct found_image *image,
                     struct cairn_error *err)
{
    struct position reach = image->header.mark.position;

    TRY(remains_follow(&salvage->log, &reach, NULL, NULL, err));
    /* As in an election: a longer end of an older epoch is one that the cluster dropped. */
    if (!position_is_after(reach, salvage->reach))
        return 0;

    char *draft = images_draft_path(&salvage->founding.images, "store");
    int rc = image->path != NULL ? restore_whole(image->path, draft, err)
                                 : loader_create_empty(draft, err);
    if (rc == 0)
        rc = path_rename(draft, salvage->founding.store_path, err);
    if (rc == 0)
        choose(salvage, image->path != NULL ? image->path : "", image->header.mark.position.txid,
               reach);
    path_discard(draft);
    free(draft);
    return rc;
}

static int choose_base(struct salvage *salvage, struct cairn_error *err)
{
    char *store_path = must_format("%s/" STORE_FILE, salvage->source);
    int rc = tolerate(salvage, try_store(salvage, store_path, err), err);

    free(store_path);
    TRY(rc);
    for (size_t i = 0; i < salvage->image_count; i++)
        if (salvage->images[i].header.mark.position.txid != 0)
            TRY(tolerate(salvage, try_image(salvage, &salvage->images[i], err), err));
    TRY(try_image(salvage, &(struct found_image){0}, err));
    if (salvage->reach.txid == 0)
        return error_set(err, CAIRN_NOT_FOUND,
                         "%s holds no sound store or image, and no log from the start; try "
                         "another node's directory, or one named damaged/",
                         salvage->source);
    return 0;
}

/* Going on from it */

static int replay(void *bench, const struct batch *batch, struct cairn_error *err)
{
    return workbench_apply(bench, batch, err);
}

static int keep_if_reached(void *context, const struct batch *batch, struct cairn_error *err)
{
    struct salvage *salvage = context;

    (void)err;
    if (batch->kind == BATCH_EDITS && batch->position.txid <= salvage->reach.txid) {
        salvage->last_edits.size = 0;
        buffer_append(&salvage->last_edits, batch->payload);
    }
    return 0;
}

/* A store records no time. The last sound edit that it holds does, and so does an image. */
static int find_time(struct salvage *salvage, struct cairn_error *err)
{
    const struct segments *segments = &salvage->log.segments;
    uint64_t time_ms = 0;

    for (size_t i = segments->count; i-- > 0 && salvage->last_edits.size == 0;) {
        char *path = segment_path(salvage->log_path, segments->items[i].serial);
        int rc = remains_visit(path, salvage, keep_if_reached, err);
        free(path);
        if (rc != 0 && rc != CAIRN_DAMAGED)
            return rc;
    }
    for (size_t i = 0; i < salvage->image_count; i++)
        if (salvage->images[i].header.mark.position.txid <= salvage->reach.txid)
            time_ms = MAX(time_ms, salvage->images[i].header.time_ms);
    uint64_t edit_ms = edit_times_last(buffer_bytes(&salvage->last_edits));
    salvage->result->time_ms = MAX(time_ms, edit_ms);
    return 0;
}

static int found_cluster(struct salvage *salvage, struct cairn_error *err)
{
    struct workbench *bench = &salvage->founding.bench;
    struct salvaged *result = salvage->result;

    TRY(read_records(salvage, err));
    TRY(find_images(salvage, err));
    TRY(remains_open(&salvage->log, salvage->log_path, salvage->work, err));
    note_txid(salvage, salvage->log.highest_txid);
    TRY(choose_base(salvage, err));

    TRY(workbench_open(bench, salvage->founding.store_path, err));
    salvage->reach = store_applied(bench->store).position;
    TRY(remains_follow(&salvage->log, &salvage->reach, bench, replay, err));
    result->txid = salvage->reach.txid;
    TRY(find_time(salvage, err));
    return founding_finish(&salvage->founding, result->highest_txid, &result->founded, err);
}

static void ignore_name(void *context, const char *name)
{
    (void)context;
    (void)name;
}

int salvage(const char *source, const struct config *config, int self, struct remains_work work,
            struct salvaged *salvaged, struct cairn_error *err)
{
    struct salvage salvage = {.source = source, .work = work, .result = salvaged};

    *salvaged = (struct salvaged){0};
    TRY(path_list(source, NULL, ignore_name, err));
    salvage.log_path = must_format("%s/" LOG_DIRECTORY, source);
    salvage.images_path = must_format("%s/" IMAGES_DIRECTORY, source);
    int rc = lock_share(&salvage.lock, source, err);
    if (rc == 0)
        rc = founding_begin(&salvage.founding, config, self, err);
    if (rc == 0)
        rc = found_cluster(&salvage, err);

    founding_close(&salvage.founding);
    buffer_free(&salvage.last_edits);
    for (size_t i = 0; i < salvage.image_count; i++)
        free(salvage.images[i].path);
    free(salvage.images);
    remains_close(&salvage.log);
    file_close(&salvage.lock);
    free(salvage.images_path);
    free(salvage.log_path);
    return rc;
}
