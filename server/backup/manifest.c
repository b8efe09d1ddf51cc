#include "server/backup/manifest.h"

#include <stdlib.h>

#include "server/editlog/segment.h"
#include "server/node/storage.h"

#define PART_SIZE (4 + 5 * sizeof(uint64_t) + POSITION_SIZE)
#define MAX_MANIFEST_BYTES (1024 * MIB)
#define WAS_DAMAGED ((uint32_t)1 << 31)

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

size_t manifest_count(const struct manifest *manifest, enum part_state state)
{
    size_t count = 0;

    for (size_t i = 0; i < manifest->count; i++)
        count += manifest->parts[i].state == state;
    return count;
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

    part->state = (kind & WAS_DAMAGED) != 0 ? PART_SUSPECT : PART_UNREAD;
    kind &= ~WAS_DAMAGED;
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
        bool was_damaged = part->state == PART_SUSPECT || part->state == PART_DAMAGED;

        to = put_u32(to, part->kind | (was_damaged ? WAS_DAMAGED : 0));
        to = put_u64(put_u64(to, part->number), part->after_txid);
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

    encode(manifest, &contents);
    int rc = path_write(draft, buffer_bytes(&contents), err);
    if (rc == 0)
        rc = path_rename(draft, path, err);
    buffer_free(&contents);
    free(path);
    free(draft);
    return rc;
}
