#include "server/backup/manifest.h"

#include <stdlib.h>
#include <xxhash.h>

#include "server/editlog/segment.h"
#include "server/node/storage.h"

#define PART_SIZE (4 + 5 * sizeof(uint64_t) + POSITION_SIZE)
#define MAX_MANIFEST_BYTES (1024 * MIB)

static const struct format manifest_format = {"CAIRNBAK", 1};

void manifest_init(struct manifest *manifest, const char *directory)
{
    *manifest = (struct manifest){
        .directory = directory,
        .images_path = must_format("%s/" IMAGES_DIRECTORY, directory),
        .log_path = must_format("%s/" LOG_DIRECTORY, directory),
    };
}

void manifest_free(struct manifest *manifest)
{
    free(manifest->parts);
    free(manifest->log_path);
    free(manifest->images_path);
}

struct part *manifest_add(struct manifest *manifest, struct part part)
{
    manifest->parts = must_grow(manifest->parts, manifest->count, &manifest->capacity, sizeof part);
    manifest->parts[manifest->count] = part;
    return &manifest->parts[manifest->count++];
}

struct part *manifest_last(const struct manifest *manifest, enum part_kind kind)
{
    for (size_t i = manifest->count; i-- > 0;)
        if (manifest->parts[i].kind == kind)
            return &manifest->parts[i];
    return NULL;
}

char *manifest_path_of(const struct manifest *manifest, const struct part *part)
{
    return part->kind == PART_IMAGE ? images_path_in(manifest->images_path, part->number)
                                    : segment_path(manifest->log_path, part->number);
}

/* The file */

static char *path_of(const struct manifest *manifest)
{
    return must_format("%s/" MANIFEST_FILE, manifest->directory);
}

bool manifest_exists(const struct manifest *manifest)
{
    char *path = path_of(manifest);
    bool exists = path_exists(path);

    free(path);
    return exists;
}

static bool take_part(struct reader *body, struct part *part)
{
    uint32_t kind = take_u32(body);

    part->kind = kind == PART_IMAGE ? PART_IMAGE : PART_SEGMENT;
    part->number = take_u64(body);
    part->after_txid = take_u64(body);
    part->last = take_position(body);
    part->time_ms = take_u64(body);
    part->size = take_u64(body);
    part->checksum = take_u64(body);
    return !body->failed && kind == part->kind && position_is_possible(part->last);
}

static int read_file(struct manifest *manifest, const struct file *file, struct buffer *contents,
                     struct cairn_error *err)
{
    struct reader body;
    uint64_t size;

    TRY(file_size(file, &size, err));
    size = MIN(size, MAX_MANIFEST_BYTES);
    TRY(file_read(file, 0, buffer_reserve(contents, size), size, err));
    TRY(sealed_open(bytes_of(contents->data, size), &manifest_format, file->path, &body, err));
    bytes_copy(manifest->cluster_id, take_bytes(&body, sizeof(uuid_t)));
    bytes_copy(manifest->backup_id, take_bytes(&body, sizeof(uuid_t)));
    for (struct part part; body.rest.size > 0; manifest_add(manifest, part))
        if (!take_part(&body, &part))
            return error_set(err, CAIRN_DAMAGED, "%s is damaged: it is malformed", file->path);
    return sealed_close(&body, file->path, err);
}

int manifest_read(struct manifest *manifest, struct cairn_error *err)
{
    char *path = path_of(manifest);
    struct buffer contents = {0};
    struct file file;

    int rc = file_open(&file, path, FILE_READ, err);
    if (rc == 0)
        rc = read_file(manifest, &file, &contents, err);
    file_close(&file);
    buffer_free(&contents);
    free(path);
    return rc;
}

static void encode(const struct manifest *manifest, struct buffer *out)
{
    size_t size = 2 * sizeof(uuid_t) + manifest->count * PART_SIZE;
    uint8_t *body = must_malloc(size);
    uint8_t *to = bytes_copy(body, bytes_of(manifest->cluster_id, sizeof(uuid_t)));

    to = bytes_copy(to, bytes_of(manifest->backup_id, sizeof(uuid_t)));
    for (size_t i = 0; i < manifest->count; i++) {
        const struct part *part = &manifest->parts[i];
        to = put_u64(put_u64(put_u32(to, part->kind), part->number), part->after_txid);
        to = put_u64(put_position(to, part->last), part->time_ms);
        to = put_u64(put_u64(to, part->size), part->checksum);
    }
    to = buffer_reserve(out, SEALED_SIZE(size));
    buffer_end_at(out, put_sealed(to, &manifest_format, bytes_of(body, size)));
    free(body);
}

int manifest_write(const struct manifest *manifest, struct cairn_error *err)
{
    char *draft = must_format("%s/" MANIFEST_DRAFT, manifest->directory);
    char *path = path_of(manifest);
    struct buffer contents = {0};
    struct file file;

    encode(manifest, &contents);
    int rc = file_open(&file, draft, FILE_CREATE, err);
    if (rc == 0)
        rc = file_write(&file, 0, buffer_bytes(&contents), err);
    if (rc == 0)
        rc = file_sync(&file, err);
    if (rc == 0)
        rc = path_rename(draft, path, err);
    file_close(&file);
    buffer_free(&contents);
    free(path);
    free(draft);
    return rc;
}

/* The parts */

typedef int check_fn(const struct file *file, const struct part *part, struct cairn_error *err);

/* A segment may be longer, by what did not come to count. */
static int check_size(const struct file *file, const struct part *part, struct cairn_error *err)
{
    uint64_t size;

    TRY(file_size(file, &size, err));
    if (size == part->size || (size > part->size && part->kind == PART_SEGMENT))
        return 0;
    return error_set(err, CAIRN_DAMAGED, "%s is damaged: it is %s", file->path,
                     size < part->size ? "cut short" : "too long");
}

static int check_contents(const struct file *file, const struct part *part, struct cairn_error *err)
{
    XXH3_state_t *hash = XXH3_createState();
    uint8_t *chunk = must_malloc(MIB);
    int rc = 0;

    CHECK(hash != NULL && XXH3_64bits_reset(hash) == XXH_OK);
    for (uint64_t offset = 0; rc == 0 && offset < part->size; offset += MIB) {
        size_t size = MIN(MIB, part->size - offset);
        if ((rc = file_read(file, offset, chunk, size, err)) == 0)
            XXH3_64bits_update(hash, chunk, size);
    }
    if (rc == 0 && XXH3_64bits_digest(hash) != part->checksum)
        rc = error_set(err, CAIRN_DAMAGED, "%s is damaged: it fails its checksum", file->path);
    free(chunk);
    XXH3_freeState(hash);
    return rc;
}

static int check_each(const struct manifest *manifest, check_fn *check, struct cairn_error *err)
{
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < manifest->count; i++) {
        char *path = manifest_path_of(manifest, &manifest->parts[i]);
        struct file file;

        if ((rc = file_open(&file, path, FILE_READ, err)) == 0)
            rc = check(&file, &manifest->parts[i], err);
        file_close(&file);
        free(path);
    }
    return rc;
}

int manifest_check_sizes(const struct manifest *manifest, struct cairn_error *err)
{
    return check_each(manifest, check_size, err);
}

int manifest_check_contents(const struct manifest *manifest, struct cairn_error *err)
{
    TRY(manifest_check_sizes(manifest, err));
    return check_each(manifest, check_contents, err);
}
