#include "server/backup/inspection.h"

#include <stdlib.h>
#include <xxhash.h>

#include "server/io/file.h"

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
    file_drop_cache(file);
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

static void inspect(const struct inspection *inspection, struct part *part, bool reads)
{
    char *path = manifest_path_of(inspection->manifest, part);
    struct cairn_error err;
    struct file file;

    int rc = file_open(&file, path, FILE_READ, &err);
    if (rc == 0)
        rc = check_size(&file, part, &err);
    if (rc == 0 && reads)
        rc = check_contents(&file, part, &err);
    file_close(&file);
    free(path);
    if (rc != 0) {
        part->state = PART_DAMAGED;
        inspection->note_damage(&err);
    } else if (reads) {
        part->state = PART_SOUND;
    }
}

bool inspect_part(const struct inspection *inspection, struct part *part)
{
    if (part->state == PART_UNREAD || part->state == PART_SUSPECT)
        inspect(inspection, part, true);
    return part->state == PART_SOUND;
}

void inspect_rest(const struct inspection *inspection)
{
    const struct manifest *manifest = inspection->manifest;
    size_t first = arc4random();
    uint64_t read_bytes = 0;

    for (size_t i = 0; i < manifest->count; i++) {
        struct part *part = &manifest->parts[(first + i) % manifest->count];

        if (part->state == PART_SUSPECT) {
            inspect(inspection, part, true);
        } else if (part->state == PART_UNREAD) {
            inspect(inspection, part, read_bytes < inspection->sample_bytes);
            read_bytes += part->size;
        }
    }
}
