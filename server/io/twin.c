#include "server/io/twin.h"

#include <stdlib.h>

#include "server/io/file.h"

/* Starts with copy number `first`. The other must be sound, or the file new. */
static int write_copies(const char *path, enum file_mode mode, const uint8_t *copy, size_t first,
                        struct cairn_error *err)
{
    struct file file;

    int rc = file_open(&file, path, mode, err);
    for (size_t i = 0; rc == 0 && i < 2; i++) {
        rc = file_write(&file, (first + i) % 2 * TWIN_COPY_SIZE, bytes_of(copy, TWIN_COPY_SIZE),
                        err);
        if (rc == 0)
            rc = file_sync(&file, err);
    }
    file_close(&file);
    return rc;
}

/* A copy that is cut off, or on a bad sector, becomes zeros. */
static int read_copies(const char *path, struct twin *twin, struct cairn_error *err)
{
    struct file file;

    int rc = file_open(&file, path, FILE_READ, err);
    for (size_t i = 0; rc == 0 && i < 2; i++) {
        rc = file_read(&file, i * TWIN_COPY_SIZE, twin->copies[i], TWIN_COPY_SIZE, err);
        if (rc == CAIRN_DAMAGED) {
            memset(twin->copies[i], 0, TWIN_COPY_SIZE);
            rc = 0;
        }
    }
    file_close(&file);
    return rc;
}

static int open_sound_copy(const char *path, const struct format *format, struct twin *twin,
                           struct reader *body, size_t *sound, struct cairn_error *err)
{
    TRY(read_copies(path, twin, err));
    for (*sound = 0;; ++*sound) {
        int rc =
            sealed_open(bytes_of(twin->copies[*sound], TWIN_COPY_SIZE), format, path, body, err);
        if (rc != CAIRN_DAMAGED || *sound == 1)
            return rc;
    }
}

int twin_read(const char *path, const struct format *format, struct twin *twin, struct reader *body,
              struct cairn_error *err)
{
    size_t sound;

    TRY(open_sound_copy(path, format, twin, body, &sound, err));
    /* Written back even if the copies agree: what was read may only be in the page cache. */
    return write_copies(path, FILE_UPDATE, twin->copies[sound], 1 - sound, err);
}

int twin_peek(const char *path, const struct format *format, struct twin *twin, struct reader *body,
              struct cairn_error *err)
{
    size_t sound;

    return open_sound_copy(path, format, twin, body, &sound, err);
}

int twin_write(const char *path, const struct format *format, struct bytes body,
               struct cairn_error *err)
{
    uint8_t copy[TWIN_COPY_SIZE] = {0};

    CHECK(SEALED_SIZE(body.size) <= sizeof copy);
    put_sealed(copy, format, body);
    if (path_exists(path))
        return write_copies(path, FILE_UPDATE, copy, 0, err);

    char *draft = must_format("%s.new", path);
    int rc = write_copies(draft, FILE_CREATE, copy, 0, err);
    if (rc == 0)
        rc = path_rename(draft, path, err);
    free(draft);
    return rc;
}
