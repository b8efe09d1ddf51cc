#include "server/backup/archive.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "server/backup/edit_times.h"
#include "server/editlog/segment.h"
#include "server/node/storage.h"

#define IMAGE_DRAFT "fetched.draft"
#define FULL_SEGMENT_BYTES (64 * MIB)

/* An image is compressed about so many times, and the log is not. */
#define LOG_BYTES_PER_IMAGE_BYTE 16
#define MIN_LOG_BYTES_PER_IMAGE (256 * MIB)

/* Opening */

static int lock(struct archive *archive, struct cairn_error *err)
{
    const char *directory = archive->manifest.directory;

    TRY(path_make_directory(directory, err));
    TRY(file_open(&archive->lock, directory, FILE_READ, err));
    int rc = file_lock(&archive->lock, err);
    if (rc != CAIRN_WRONG_STATE)
        return rc;
    return error_set(err, CAIRN_WRONG_STATE, "another backup is running in %s", directory);
}

typedef bool name_test_fn(const char *name);

static bool belongs_in_new(const char *name)
{
    return strcmp(name, MANIFEST_DRAFT) == 0 || strcmp(name, "lost+found") == 0;
}

static bool belongs_at_top(const char *name)
{
    return belongs_in_new(name) || strcmp(name, MANIFEST_FILE) == 0 ||
           strcmp(name, IMAGES_DIRECTORY) == 0 || strcmp(name, LOG_DIRECTORY) == 0;
}

static bool belongs_in_images(const char *name)
{
    return images_txid_of(name) != 0 || strcmp(name, IMAGE_DRAFT) == 0;
}

static bool belongs_in_log(const char *name)
{
    return segment_serial_of(name) != 0;
}

struct search {
    name_test_fn *belongs;
    struct quoted foreign;
};

static void note_if_foreign(void *context, const char *name)
{
    struct search *search = context;

    if (!search->belongs(name))
        search->foreign = text_quote(bytes_of_string(name));
}

static int check_names(const char *directory, name_test_fn *belongs, struct cairn_error *err)
{
    struct search search = {belongs, {""}};

    TRY(path_make_directory(directory, err));
    TRY(path_list(directory, &search, note_if_foreign, err));
    if (search.foreign.text[0] == '\0')
        return 0;
    return error_set(err, CAIRN_EXISTS, "%s holds %s, %s; choose an empty directory", directory,
                     search.foreign.text,
                     belongs == belongs_in_new ? "and no backup's " MANIFEST_FILE
                                               : "which is no part of a backup");
}

static int create(struct manifest *manifest, const uuid_t cluster_id, struct cairn_error *err)
{
    TRY(check_names(manifest->directory, belongs_in_new, err));
    uuid_copy(manifest->cluster_id, cluster_id);
    uuid_generate_random(manifest->backup_id);
    return manifest_write(manifest, err);
}

static int reopen(struct manifest *manifest, const uuid_t cluster_id, struct cairn_error *err)
{
    TRY(manifest_read(manifest, err));
    if (uuid_compare(manifest->cluster_id, cluster_id) != 0)
        return error_set(err, CAIRN_EXISTS,
                         "%s is a backup of another cluster; choose an empty directory",
                         manifest->directory);
    TRY(check_names(manifest->directory, belongs_at_top, err));
    /* A run that was killed may have renamed it, and no more. */
    return manifest_write(manifest, err);
}

int archive_open(struct archive *archive, const char *directory, const uuid_t cluster_id,
                 struct cairn_error *err)
{
    struct manifest *manifest = &archive->manifest;

    *archive = (struct archive){0};
    manifest_init(manifest, directory);
    TRY(lock(archive, err));
    TRY(manifest_exists(manifest) ? reopen(manifest, cluster_id, err)
                                  : create(manifest, cluster_id, err));
    TRY(check_names(manifest->images_path, belongs_in_images, err));
    TRY(check_names(manifest->log_path, belongs_in_log, err));

    /* The log goes on from its own end, or from an image that it has skipped to. */
    for (size_t i = 0; i < manifest->count; i++) {
        const struct part *part = &manifest->parts[i];
        if (part->kind == PART_SEGMENT || part->after_txid == part->last.txid)
            archive->position = part->last;
    }
    archive->synced_txid = archive->position.txid;
    return 0;
}

/* Is it the newest image, or log after that? */
static bool leads_to_end(const struct part *part, const struct part *image)
{
    return part == image || part->last.txid > image->number;
}

int archive_inspect(struct archive *archive, const struct inspection *inspection,
                    struct cairn_error *err)
{
    struct manifest *manifest = &archive->manifest;
    struct part *image = manifest_last(manifest, PART_IMAGE);

    if (image == NULL)
        return 0;
    for (struct part *part = image; part < manifest->parts + manifest->count; part++)
        if (leads_to_end(part, image))
            (void)inspect_part(inspection, part);
    inspect_rest(inspection);
    return manifest_write(manifest, err);
}

/* Files */

static void growing_close(struct growing *growing)
{
    file_close(&growing->file);
    XXH3_freeState(growing->hash);
    *growing = (struct growing){0};
}

/* Frees `path`. */
static int growing_open(struct growing *growing, char *path, struct cairn_error *err)
{
    growing_close(growing);
    growing->hash = XXH3_createState();
    CHECK(growing->hash != NULL && XXH3_64bits_reset(growing->hash) == XXH_OK);
    int rc = file_open(&growing->file, path, FILE_CREATE, err);
    free(path);
    return rc;
}

static int growing_add(struct growing *growing, struct bytes bytes, struct cairn_error *err)
{
    TRY(file_write_out(&growing->file, growing->size, bytes, err));
    XXH3_64bits_update(growing->hash, bytes.data, bytes.size);
    growing->size += bytes.size;
    return 0;
}

static int growing_sync(const struct growing *growing, struct part *part, struct cairn_error *err)
{
    part->size = growing->size;
    part->checksum = XXH3_64bits_digest(growing->hash);
    return file_sync(&growing->file, err);
}

void archive_close(struct archive *archive)
{
    if (file_is_open(&archive->image.file))
        path_discard(archive->image.file.path);
    growing_close(&archive->image);
    growing_close(&archive->segment);
    buffer_free(&archive->frames);
    buffer_free(&archive->last_edits);
    file_close(&archive->lock);
    manifest_free(&archive->manifest);
}

/* Images */

int archive_begin_image(struct archive *archive, struct cairn_error *err)
{
    return growing_open(&archive->image,
                        must_format("%s/" IMAGE_DRAFT, archive->manifest.images_path), err);
}

int archive_add_to_image(struct archive *archive, struct bytes bytes, struct cairn_error *err)
{
    return growing_add(&archive->image, bytes, err);
}

static int verify_image(struct archive *archive, struct part *part, struct cairn_error *err)
{
    const struct part *newest = manifest_last(&archive->manifest, PART_IMAGE);
    struct image_header header;

    TRY(growing_sync(&archive->image, part, err));
    TRY(image_verify(archive->image.file.path, &header, err));
    part->last = header.mark.position;
    part->number = part->last.txid;
    part->time_ms = header.time_ms;
    if (uuid_compare(header.cluster_id, archive->manifest.cluster_id) != 0 ||
        part->number < archive->position.txid || (newest != NULL && part->number <= newest->number))
        return error_set(err, CAIRN_WRONG_STATE,
                         "the image of txid %" PRIu64 " is of another cluster, or older than %s",
                         part->number, archive->manifest.directory);
    return 0;
}

int archive_finish_image(struct archive *archive, bool skips_log, struct cairn_error *err)
{
    struct part part = {.kind = PART_IMAGE, .state = PART_SOUND};

    TRY(archive_sync(archive, err));
    TRY(verify_image(archive, &part, err));
    char *path = manifest_path_of(&archive->manifest, &part);
    int rc = path_rename(archive->image.file.path, path, err);
    free(path);
    TRY(rc);
    growing_close(&archive->image);
    growing_close(&archive->segment);
    if (skips_log) {
        archive->position = part.last;
        archive->synced_txid = part.last.txid;
    }
    part.after_txid = archive->position.txid;
    manifest_add(&archive->manifest, part);
    return manifest_write(&archive->manifest, err);
}

bool archive_wants_image(const struct archive *archive)
{
    const struct manifest *manifest = &archive->manifest;
    const struct part *image = manifest_last(manifest, PART_IMAGE);
    uint64_t log_bytes = 0;

    if (image == NULL)
        return true;
    for (const struct part *part = image; part < manifest->parts + manifest->count; part++) {
        if (part->state == PART_DAMAGED && leads_to_end(part, image))
            return true;
        log_bytes += part != image && part->after_txid >= image->number ? part->size : 0;
    }
    return log_bytes >= MAX(MIN_LOG_BYTES_PER_IMAGE, LOG_BYTES_PER_IMAGE_BYTE * image->size);
}

/* The log */

static int begin_segment(struct archive *archive, struct cairn_error *err)
{
    const struct part *last = manifest_last(&archive->manifest, PART_SEGMENT);
    struct segment segment = {.serial = last != NULL ? last->number + 1 : 1,
                              .after = archive->position};
    struct part part = {.kind = PART_SEGMENT,
                        .number = segment.serial,
                        .after_txid = segment.after.txid,
                        .state = PART_SOUND};
    uint8_t header[SEGMENT_HEADER_SIZE];

    TRY(growing_open(&archive->segment, manifest_path_of(&archive->manifest, &part), err));
    manifest_add(&archive->manifest, part);
    segment_encode_header(header, &segment);
    TRY(growing_add(&archive->segment, bytes_of(header, sizeof header), err));
    return path_sync_name(archive->segment.file.path, err);
}

int archive_append(struct archive *archive, struct bytes batches, struct cairn_error *err)
{
    struct reader reader = reader_of(batches);
    struct bytes last_edits = {0};

    if (batches.size == 0)
        return 0;
    if (!file_is_open(&archive->segment.file))
        TRY(begin_segment(archive, err));
    archive->frames.size = 0;
    for (struct batch batch; reader.rest.size > 0; archive->position = batch.position) {
        if (!batch_take(&reader, &batch) || !batch_is_sound(&batch) ||
            !position_equal(batch.previous, archive->position))
            return error_set(err, CAIRN_WRONG_STATE,
                             "the cluster's log does not go on from txid %" PRIu64 " of %s",
                             archive->position.txid, archive->manifest.directory);
        frame_encode(&archive->frames, archive->segment.size + archive->frames.size,
                     &(struct frame){batch.previous.txid, batch.position.txid, batch});
        if (batch.kind == BATCH_EDITS)
            last_edits = batch.payload;
    }
    if (last_edits.size > 0) {
        archive->last_edits.size = 0;
        buffer_append(&archive->last_edits, last_edits);
    }
    TRY(growing_add(&archive->segment, buffer_bytes(&archive->frames), err));
    return archive->segment.size >= FULL_SEGMENT_BYTES ? archive_sync(archive, err) : 0;
}

int archive_sync(struct archive *archive, struct cairn_error *err)
{
    struct part *part = manifest_last(&archive->manifest, PART_SEGMENT);

    if (archive->synced_txid == archive->position.txid)
        return 0;
    part->last = archive->position;
    if (archive->last_edits.size > 0)
        part->time_ms = edit_times_last(buffer_bytes(&archive->last_edits));
    archive->last_edits.size = 0;
    TRY(growing_sync(&archive->segment, part, err));
    TRY(manifest_write(&archive->manifest, err));
    archive->synced_txid = archive->position.txid;
    if (archive->segment.size >= FULL_SEGMENT_BYTES)
        growing_close(&archive->segment);
    return 0;
}
