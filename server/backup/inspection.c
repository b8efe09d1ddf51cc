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

void patrol_free(struct patrol *patrol)
{
    XXH3_freeState(patrol->hash);
}

static int check_contents(const struct file *file, struct patrol *patrol, uint64_t max_bytes,
                          struct cairn_error *err)
{
    uint64_t end = patrol->offset + MIN(max_bytes, patrol->part.size - patrol->offset);
    uint8_t *chunk = must_malloc(MIB);
    int rc = 0;

    if (patrol->offset == 0) {
        patrol->hash = patrol->hash != NULL ? patrol->hash : XXH3_createState();
        CHECK(patrol->hash != NULL && XXH3_64bits_reset(patrol->hash) == XXH_OK);
        file_drop_cache(file);
    }
    while (rc == 0 && patrol->offset < end) {
        size_t size = MIN(MIB, end - patrol->offset);
        if ((rc = file_read(file, patrol->offset, chunk, size, err)) == 0)
            XXH3_64bits_update(patrol->hash, chunk, size);
        patrol->offset += size;
    }
    if (rc == 0 && end == patrol->part.size &&
        XXH3_64bits_digest(patrol->hash) != patrol->part.checksum)
        rc = error_set(err, CAIRN_DAMAGED, "%s is damaged: it fails its checksum", file->path);
    free(chunk);
    return rc;
}

/* With no bytes to read, it checks the size alone. */
static void inspect_some(const struct inspection *inspection, struct part *part,
                         struct patrol *patrol, uint64_t max_bytes)
{
    char *path = manifest_path_of(inspection->manifest, part);
    struct cairn_error err;
    struct file file;

    if (patrol->offset == 0)
        patrol->part = *part;
    int rc = file_open(&file, path, FILE_READ, &err);
    if (rc == 0)
        rc = check_size(&file, part, &err);
    if (rc == 0 && max_bytes > 0)
        rc = check_contents(&file, patrol, max_bytes, &err);
    file_close(&file);
    free(path);
    if (rc != 0) {
        part->state = PART_DAMAGED;
        inspection->note_damage(&err);
    } else if (max_bytes > 0 && patrol->offset == patrol->part.size) {
        part->state = PART_SOUND;
    }
}

static void inspect(const struct inspection *inspection, struct part *part, bool reads)
{
    struct patrol patrol = {0};

    inspect_some(inspection, part, &patrol, reads ? UINT64_MAX : 0);
    patrol_free(&patrol);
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

bool inspect_further(const struct inspection *inspection, struct patrol *patrol, uint64_t max_bytes)
{
    const struct manifest *manifest = inspection->manifest;
    struct part *part = &manifest->parts[patrol->index];
    enum part_state old_state = part->state;

    if (old_state != PART_DAMAGED)
        inspect_some(inspection, part, patrol, max_bytes);
    if (part->state == PART_DAMAGED || patrol->offset == patrol->part.size) {
        patrol->index = (patrol->index > 0 ? patrol->index : manifest->count) - 1;
        patrol->offset = 0;
    }
    return old_state == PART_DAMAGED || part->state != PART_DAMAGED;
}
