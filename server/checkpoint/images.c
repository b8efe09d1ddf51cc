#include "server/checkpoint/images.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/logger.h"
#include "base/text.h"
#include "server/io/evidence.h"

#define IMAGE_SUFFIX ".image"
#define DRAFT_SUFFIX ".draft"

char *images_path_in(const char *directory, uint64_t txid)
{
    return must_format("%s/%020" PRIu64 IMAGE_SUFFIX, directory, txid);
}

char *images_path(const struct images *images, uint64_t txid)
{
    return images_path_in(images->directory, txid);
}

char *images_draft_path(const struct images *images, const char *purpose)
{
    return must_format("%s/%s" DRAFT_SUFFIX, images->directory, purpose);
}

uint64_t images_txid_of(const char *name)
{
    uint64_t txid = 0;

    return text_take_number(&name, &txid) && strcmp(name, IMAGE_SUFFIX) == 0 ? txid : 0;
}

static void remove_file(const struct images *images, const char *name)
{
    char *path = must_format("%s/%s", images->directory, name);
    struct cairn_error err;

    if (path_remove(path, &err) != 0)
        LOG_WARNING(images->host->name, "%s", err.message);
    free(path);
}

struct opening {
    struct images *images;
    const uint8_t *cluster_id;
    bool has_damage;
};

static void consider_file(void *context, const char *name)
{
    struct opening *opening = context;
    struct images *images = opening->images;
    const char *suffix = strrchr(name, '.');
    uint64_t txid = images_txid_of(name);
    struct image_reader reader;
    struct cairn_error err;

    if (suffix != NULL && strcmp(suffix, DRAFT_SUFFIX) == 0)
        remove_file(images, name);
    if (txid == 0)
        return;
    char *path = images_path(images, txid);
    int rc = image_reader_open(&reader, path, &err);
    if (rc == CAIRN_DAMAGED) {
        evidence_link(images->host, path, "image");
        opening->has_damage = true;
    }
    if (rc != 0)
        LOG_WARNING(images->host->name, "not using an image: %s", err.message);
    else if (uuid_compare(reader.header.cluster_id, opening->cluster_id) != 0 ||
             reader.header.mark.position.txid != txid)
        LOG_WARNING(images->host->name, "not using %s: it is of another cluster or txid", path);
    else
        images_add(images, &reader.header);
    image_reader_close(&reader);
    free(path);
}

int images_open(struct images *images, struct host *host, const char *directory,
                const uuid_t cluster_id, struct cairn_error *err)
{
    struct opening opening = {.images = images, .cluster_id = cluster_id};

    *images = (struct images){.host = host, .directory = must_strdup(directory)};
    TRY(path_make_directory(directory, err));
    TRY(path_list(directory, &opening, consider_file, err));
    images->has_lost_one = opening.has_damage && images->older.mark.position.txid == 0;
    return 0;
}

void images_close(struct images *images)
{
    image_reader_close(&images->inspected);
    free(images->directory);
    *images = (struct images){0};
}

int images_publish(const struct images *images, const char *draft_path, uint64_t txid,
                   struct cairn_error *err)
{
    char *path = images_path(images, txid);
    int rc = path_rename(draft_path, path, err);

    free(path);
    return rc;
}

void images_add(struct images *images, const struct image_header *header)
{
    uint64_t txid = header->mark.position.txid;

    if (txid > images->newest.mark.position.txid) {
        images->older = images->newest;
        images->newest = *header;
        images->has_lost_one = false;
    } else if (txid > images->older.mark.position.txid &&
               txid < images->newest.mark.position.txid) {
        images->older = *header;
    }
}

const struct image_header *images_find(const struct images *images, uint64_t txid)
{
    const struct image_header *header =
        txid == images->newest.mark.position.txid ? &images->newest : &images->older;

    return txid != 0 && txid == header->mark.position.txid ? header : NULL;
}

static int inspect_block(struct image_reader *reader, const char *path, struct cairn_error *err)
{
    if (!file_is_open(&reader->file)) {
        TRY(image_reader_open(reader, path, err));
        file_drop_cache(&reader->file);
    }
    return image_reader_step(reader, NULL, NULL, err);
}

static int run_inspection(struct job *job, struct cairn_error *err)
{
    struct images *images = CONTAINER_OF(job, struct images, inspection);
    char *path = images_path(images, images->inspected_txid);

    int rc = inspect_block(&images->inspected, path, err);
    free(path);
    return rc;
}

void images_set_aside(struct images *images, uint64_t txid, const struct cairn_error *damage)
{
    char *path = images_path(images, txid);

    LOG_ERROR(images->host->name, "setting an image aside: %s", damage->message);
    evidence_link(images->host, path, "image");
    path_discard(path);
    free(path);
    if (txid == images->newest.mark.position.txid)
        images->newest = images->older;
    images->older = (struct image_header){0};
    images->has_lost_one = true;
}

static void finish_inspection(struct job *job)
{
    struct images *images = CONTAINER_OF(job, struct images, inspection);

    if (job->result == 0 && !image_reader_is_done(&images->inspected)) {
        images->host->submit(images->host, images->inspection_lane, job);
        return;
    }
    if (job->result == CAIRN_DAMAGED && images_find(images, images->inspected_txid) != NULL)
        images_set_aside(images, images->inspected_txid, &job->error);
    else if (job->result != 0 && job->result != CAIRN_DAMAGED)
        LOG_WARNING(images->host->name, "an image is not checked: %s", job->error.message);
    image_reader_close(&images->inspected);
    images->inspected_txid = 0;
}

void images_inspect(struct images *images, uint64_t txid)
{
    if (images->inspected_txid != 0 || images_find(images, txid) == NULL)
        return;
    images->inspected_txid = txid;
    images->inspection_lane = LANE_BACKGROUND;
    images->inspection = (struct job){.run = run_inspection, .done = finish_inspection};
    images->host->submit(images->host, LANE_BACKGROUND, &images->inspection);
}

static void remove_if_old(void *context, const char *name)
{
    const struct images *images = context;
    uint64_t txid = images_txid_of(name);

    if (txid != 0 && txid < images->tidy_below_txid)
        remove_file(images, name);
}

static int run_tidy(struct job *job, struct cairn_error *err)
{
    struct images *images = CONTAINER_OF(job, struct images, job);

    return path_list(images->directory, images, remove_if_old, err);
}

static void finish_tidy(struct job *job)
{
    struct images *images = CONTAINER_OF(job, struct images, job);

    if (job->result != 0)
        LOG_WARNING(images->host->name, "%s", job->error.message);
    images->tidying = false;
}

int images_read(struct images *images, uint64_t txid, uint64_t offset, void *to, size_t size,
                struct cairn_error *err)
{
    char *path = images_path(images, txid);
    struct file file;

    int rc = file_open(&file, path, FILE_READ, err);
    if (rc == 0)
        rc = file_read(&file, offset, to, size, err);
    if (rc != 0) {
        LOG_ERROR(images->host->name, "cannot send an image: %s", err->message);
        images_inspect(images, txid);
    }
    file_close(&file);
    free(path);
    return rc;
}

void images_step(struct images *images)
{
    if (images->tidying || images->tidy_below_txid == images->older.mark.position.txid)
        return;
    images->tidy_below_txid = images->older.mark.position.txid;
    images->tidying = true;
    images->job = (struct job){.run = run_tidy, .done = finish_tidy};
    images->host->submit(images->host, LANE_BACKGROUND, &images->job);
}
